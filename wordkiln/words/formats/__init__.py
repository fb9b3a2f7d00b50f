"""Other tools' files of word vectors, read and written."""
