"""The stages of distilling a sentence encoder into a table of word vectors."""
