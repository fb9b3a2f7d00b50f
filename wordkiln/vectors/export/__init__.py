"""Tables of vectors for databases and data frames."""
