"""Answering from an index: its documents, postings, filters and vectors."""
