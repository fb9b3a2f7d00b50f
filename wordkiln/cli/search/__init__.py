"""The commands for search indexes, and their output."""
