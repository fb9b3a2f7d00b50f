"""Which versions are in memory, and the threads that work on them."""
