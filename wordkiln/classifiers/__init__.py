"""Classifiers as queries use them: our own linear one, and those imported from fastText."""
