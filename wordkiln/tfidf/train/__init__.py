"""Fitting a tf-idf model."""
