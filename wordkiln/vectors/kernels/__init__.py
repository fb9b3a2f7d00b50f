"""Numba kernels that pool, scan and score vectors."""
