"""From what a caller in Python has to a job and its files, for `train` and for the client."""
