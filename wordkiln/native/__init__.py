"""Numba parts that both the trainer and the app need."""
