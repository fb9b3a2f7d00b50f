"""Building the approximate index of word vectors or passages."""
