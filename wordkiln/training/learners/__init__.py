"""Models in training: the arrays that a kernel changes, and the cutting of its work into pieces."""
