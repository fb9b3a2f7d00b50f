"""One file as the console handles it: its first rows, and the same file with more columns."""
