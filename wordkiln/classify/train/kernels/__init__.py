"""Numba kernels that train a classifier."""
