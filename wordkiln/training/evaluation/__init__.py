"""Scoring a version on the tasks that its kind has, and judging by the scores."""
