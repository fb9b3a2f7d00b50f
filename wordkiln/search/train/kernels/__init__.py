"""Numba kernels that build an index."""
