"""Scoring word vectors on analogies and rated pairs."""
