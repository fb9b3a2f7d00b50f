"""Training the neural language model."""
