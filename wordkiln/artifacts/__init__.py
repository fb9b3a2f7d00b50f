"""Versions as immutable folders, and the store that keeps them."""
