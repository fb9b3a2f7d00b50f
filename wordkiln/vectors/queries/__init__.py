"""The queries that several kinds answer with vectors."""
