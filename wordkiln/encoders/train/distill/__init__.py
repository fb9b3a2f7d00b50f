"""Distilling a sentence encoder into a table of word vectors."""
