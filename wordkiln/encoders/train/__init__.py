"""Training text encoders."""
