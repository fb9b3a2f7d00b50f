"""What only the API and the trainer need: the database, settings, logs and processes."""
