"""Building and evaluating an index."""
