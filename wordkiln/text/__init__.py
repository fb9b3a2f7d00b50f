"""Normalising and tokenising text, and vocabularies. Training and queries share it."""
