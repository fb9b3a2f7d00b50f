"""Numba kernels that several training algorithms share."""
