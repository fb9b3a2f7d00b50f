"""Word vectors: word2vec, fastText, GloVe and the neural language model."""
