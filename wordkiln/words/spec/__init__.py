"""The jobs that make word vectors."""
