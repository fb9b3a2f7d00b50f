"""Sparse features: texts as rows of tf-idf or BM25 weights."""
