"""Dense vectors: matrices, text vectors, and exact and approximate nearest rows."""
