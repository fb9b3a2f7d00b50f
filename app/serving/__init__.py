"""The versions that are in memory, and the threads that query them."""
