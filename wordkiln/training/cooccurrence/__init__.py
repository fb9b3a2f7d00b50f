"""GloVe's input: the co-occurrence matrix, counted within a memory budget."""
