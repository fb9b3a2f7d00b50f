"""GloVe: weighted least squares on the logarithms of co-occurrence counts, by AdaGrad.

    L = sum over i, j of f(X_ij) e_ij² / 2,    e_ij = w_i·c_j + b_i + b'_j - ln X_ij

Each number p takes a step t: rate f e c_j for w_i, rate f e w_i for c_j, and f e for a bias. With
G starting at 1, p -= t / sqrt(G), then G += t². The rate is inside G as in Stanford's tool, so that
a learning rate means the same in both.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Floats
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, Vector, fma, inverse_sqrt, load, splat, store, total
from wordkiln.training.kernels.rows import prefetch_row
from wordkiln.training.kernels.widths import span_of, spanned, width_of, with_span

# X is symmetric, so a record stands for both X_ij and X_ji. Its target is ln X, and its weight f.
RECORD = np.dtype([("row", "i4"), ("column", "i4"), ("target", "f4"), ("weight", "f4")])
# A word has four neighbouring rows, and four biases: w, c, and the G of each.
WORD, CONTEXT, SQUARES, ROWS_PER_WORD = 0, 1, 2, 4
# A column's rows are fetched this many records before they are needed.
_AHEAD = 3


class Model(NamedTuple):
    rows: Floats
    biases: Floats
    inherited: int = 0
    """The number of leading words that come from a base version."""
    rate_scale: float = 1.0
    """The multiple of each step that the inherited words' vectors take."""


@inline
def _error(model: Model, w: int, c: int, target: float) -> float:
    rows, width = model.rows, width_of(model.rows)
    product = splat(0.0)
    for d in range(0, span_of(rows), LANES):
        product = fma(load(rows, w * width + d), load(rows, c * width + d), product)
    error: float = total(product) + (model.biases[np.uintp(w)] + model.biases[np.uintp(c)] - target)
    return error


@inline
def _move(rows: Floats, at: int, value: Vector, step: Vector) -> None:
    """Take an AdaGrad step on one vector's lanes, where `step` is -t."""
    squares_at = at + SQUARES * width_of(rows)
    squares = load(rows, squares_at)
    store(rows, at, fma(step, inverse_sqrt(squares), value))
    store(rows, squares_at, fma(step, step, squares))


@inline
def _descend(model: Model, w: int, c: int, loss_grad: float, rate: float) -> None:
    """Take a step on the rows w and c, where `loss_grad` is f e."""
    rows, width, inherited = model.rows, width_of(model.rows), model.inherited * ROWS_PER_WORD
    word_factor = splat(-loss_grad * (rate * model.rate_scale if w < inherited else rate))
    context_factor = splat(-loss_grad * (rate * model.rate_scale if c < inherited else rate))
    for d in range(0, span_of(rows), LANES):
        word, context = load(rows, w * width + d), load(rows, c * width + d)
        _move(rows, w * width + d, word, word_factor * context)
        _move(rows, c * width + d, context, context_factor * word)
    for at in (w, c):
        model.biases[np.uintp(at)] -= loss_grad / math.sqrt(model.biases[np.uintp(at + SQUARES)])
        model.biases[np.uintp(at + SQUARES)] += loss_grad * loss_grad


@cache
def glove_kernel(span: int) -> Callable[..., tuple[float, int]]:
    """Return the kernel that is specialised for one row span."""
    span = spanned(span)

    @kernel
    def train(records: Array, model: Model, rate: float) -> tuple[float, int]:
        """Return the summed loss, and the number of entries of X that the records stand for."""
        model = with_span(model, span)
        loss, entries = 0.0, 0
        for at in range(len(records)):
            later = records[min(at + _AHEAD, len(records) - 1)].column * ROWS_PER_WORD
            for part in range(ROWS_PER_WORD):
                prefetch_row(model.rows, (later + part) * width_of(model.rows))
            record = records[at]
            i, j = record.row * ROWS_PER_WORD, record.column * ROWS_PER_WORD
            error = _error(model, i + WORD, j + CONTEXT, record.target)
            mirrored = _error(model, j + WORD, i + CONTEXT, record.target) if i != j else 0
            _descend(model, i + WORD, j + CONTEXT, record.weight * error, rate)
            _descend(model, j + WORD, i + CONTEXT, record.weight * np.float32(mirrored), rate)
            loss += record.weight * (error * error + mirrored * mirrored) / 2
            entries += 1 + (i != j)
        return loss, entries

    return train
