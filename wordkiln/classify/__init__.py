"""Text classifiers: our linear one, and imported fastText ones."""
