"""Numba kernels for training: arrays and scalars in, nothing else."""
