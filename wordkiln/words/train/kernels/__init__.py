"""Numba kernels that train word vectors."""
