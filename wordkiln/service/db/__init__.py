"""Jobs, uploads, versions and aliases in SQLite or PostgreSQL."""
