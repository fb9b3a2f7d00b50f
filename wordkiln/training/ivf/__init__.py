"""Building the approximate index, an inverted file (IVF) of clustered vectors."""
