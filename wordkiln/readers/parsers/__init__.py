"""A thin reader over one library for each format, and the processes in which they run."""
