"""Finding topics in texts that have no labels."""
