"""Training GloVe."""
