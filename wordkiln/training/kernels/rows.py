"""Matrices laid out for kernels, and whole-row operations on them.

Each row is padded with zeros to a whole number of 64-byte cache lines, and starts on one. Kernels
address a row by its offset, row * width, and no update moves the padding from zero.
"""

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, fma, load, prefetch, splat, store
from wordkiln.training.kernels.widths import LINE, padded, span_of, width_of


def row_bytes(dim: int) -> int:
    return 4 * padded(dim)


def new_rows(count: int, dim: int) -> Floats:
    """A zero matrix of `count` rows, `padded(dim)` wide."""
    width = padded(dim)
    space = np.zeros(count * width + LINE, np.float32)
    skip = -space.ctypes.data // space.itemsize % LINE
    return space[skip : skip + count * width].reshape(count, width)


@inline
def prefetch_row(matrix: Floats, offset: int) -> None:
    for d in range(0, width_of(matrix), LINE):
        prefetch(matrix, offset + d)


@inline
def set_row(target: Floats, at: int, factor: float, source: Floats, offset: int) -> None:
    """target[at] = factor * source[offset]"""
    for d in range(0, span_of(target), LANES):
        store(target, at + d, splat(factor) * load(source, offset + d))


@inline
def add_row(target: Floats, at: int, factor: float, source: Floats, offset: int) -> None:
    """target[at] += factor * source[offset]"""
    for d in range(0, span_of(target), LANES):
        store(target, at + d, fma(splat(factor), load(source, offset + d), load(target, at + d)))
