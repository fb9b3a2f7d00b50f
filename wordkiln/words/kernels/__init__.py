"""Numba kernels for queries on words."""
