"""A layer of a neural network, and its AdaGrad step with one sum of squares for each row.

For a row w with the negative gradient g:

    square += g·g / width        w += rate * rate_scale * g / sqrt(square)

So rare words take long steps and frequent words short ones, for one more number a row.
"""

import math
from typing import NamedTuple

from wordkiln.jit.arrays import Floats
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, fma, load, splat, store, total


class Layer(NamedTuple):
    rows: Floats
    squares: Floats
    """Each row's positive AdaGrad accumulator. A row whose accumulator is infinite never moves."""
    rate_scale: float
    """This layer's multiple of the learning rate."""


@inline
def fetch_row(layer: Layer, row: int, target: Floats, at: int) -> None:
    """Copy a row into a matrix of any width."""
    width = layer.rows.shape[1]
    for d in range(0, width, LANES):
        store(target, at + d, load(layer.rows, row * width + d))


@inline
def step_row(layer: Layer, row: int, neg_grads: Floats, at: int, rate: float) -> None:
    """Move a row along the g that starts at `neg_grads[at]`."""
    width, squares = layer.rows.shape[1], splat(0.0)
    for d in range(0, width, LANES):
        squares = fma(load(neg_grads, at + d), load(neg_grads, at + d), squares)
    square = layer.squares[row] + total(squares) / width
    layer.squares[row] = square
    size, start = splat(rate * layer.rate_scale / math.sqrt(square)), row * width
    for d in range(0, width, LANES):
        store(
            layer.rows, start + d, fma(size, load(neg_grads, at + d), load(layer.rows, start + d))
        )
