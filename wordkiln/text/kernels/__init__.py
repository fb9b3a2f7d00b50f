"""Numba kernels that tokenise text and look words up."""
