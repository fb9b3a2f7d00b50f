"""Training a table of word vectors for the texts that are pooled from it."""
