"""One module for each value of a job's `algorithm`."""
