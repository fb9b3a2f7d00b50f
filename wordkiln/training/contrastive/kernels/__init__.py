"""Numba kernels for contrastive training."""
