"""The stages that every algorithm for word vectors shares."""
