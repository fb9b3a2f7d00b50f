"""Numba kernels that find a text's terms."""
