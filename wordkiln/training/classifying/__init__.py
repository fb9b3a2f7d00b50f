"""The stages of training a classifier, from labelled rows to its weights and its report."""
