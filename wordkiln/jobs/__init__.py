"""Running a job of any algorithm, from a caller's inputs to a version."""
