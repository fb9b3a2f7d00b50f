"""The jobs that make text encoders."""
