"""Numba kernels that match and rank documents."""
