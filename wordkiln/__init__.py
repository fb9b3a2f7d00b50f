"""Wordkiln's shared library."""
