"""Contrastive training of a table of word vectors."""
