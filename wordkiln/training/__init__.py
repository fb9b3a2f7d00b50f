"""What the algorithms share: the corpus, the training loop and evaluation."""
