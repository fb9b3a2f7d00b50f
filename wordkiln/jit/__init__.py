"""Numba's set-up, SIMD types, and the data structures that kernels share."""
