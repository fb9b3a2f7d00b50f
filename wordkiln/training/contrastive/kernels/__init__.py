"""Numba kernels that train text encoders."""
