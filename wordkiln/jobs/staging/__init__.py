"""Turning a caller's texts and paths into a job's files."""
