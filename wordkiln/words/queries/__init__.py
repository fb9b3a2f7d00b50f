"""Queries on word vectors."""
