"""Numba kernels that extract features and score labels."""
