"""The stages before and after any algorithm that trains a table of word vectors."""
