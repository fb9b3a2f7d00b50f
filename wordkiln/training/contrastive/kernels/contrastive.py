"""The contrastive (InfoNCE) loss of a batch of pairs, with in-batch negatives.

With q_i and d_i the two texts of pair i, pooled and scaled to unit length, and the temperature t:

    L = -sum over i of ln P(i | i)        P(j | i) = exp(q_i·d_j / t) / sum of exp(q_i·d_k / t)
    e_ji = [i = j] - P(j | i)             -t dL/dq = eᵀ d        -t dL/dd = e q

A gradient g at the unit vector u = v / |v| is (g - (g·u) u) / |v| at v. The factor t stays in the
gradients, so that the temperature does not change the step size.
"""

import math
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, fma, load, splat, total
from wordkiln.training.contrastive.kernels.pooled import (
    by_word,
    descend,
    multiply_sparse,
    new_places,
    weigh_texts,
)
from wordkiln.training.kernels.layers import Layer
from wordkiln.training.kernels.products import multiply
from wordkiln.training.kernels.rows import add_row, new_rows, set_row
from wordkiln.training.kernels.softmax import Softmax, new_softmax, softmax_errors


class Workspace(NamedTuple):
    """One thread's working space."""

    places: Ids
    vectors: Floats
    """Every q, and then every d."""
    factors: Floats
    neg_grads: Floats
    softmax: Softmax


def new_space(batch: int, dim: int, words: int) -> Workspace:
    softmax = new_softmax(batch, dim, batch, batch)
    softmax.examples[:] = softmax.targets[:] = np.arange(batch)
    vectors, neg_grads = new_rows(2 * batch, dim), new_rows(2 * batch + 1, dim)
    return Workspace(
        new_places(words), vectors, np.zeros(2 * batch, np.float32), neg_grads, softmax
    )


def train_batch(
    ids: Ids, weights: Floats, table: Layer, space: Workspace, temperature: float, rate: float
) -> float:
    """Take one step, and return the loss. `ids` has every pair's first text, then every second."""
    texts = weigh_texts(ids, weights, space.places)
    pairs = (len(texts.starts) - 1) // 2
    vectors, neg_grads = space.vectors[: 2 * pairs], space.neg_grads[: 2 * pairs]
    firsts, seconds = vectors[:pairs], vectors[pairs:]
    multiply_sparse(vectors, texts, table.rows)
    _normalize(vectors, space.factors)
    scaled = np.multiply(firsts, np.float32(1 / temperature), out=neg_grads[:pairs])
    loss = softmax_errors(space.softmax, pairs, scaled, seconds, 1.0)
    multiply(neg_grads[:pairs], space.softmax.errors.T, seconds, False)
    multiply(neg_grads[pairs:], space.softmax.errors, firsts, False)
    _normalize_backward(neg_grads, vectors, space.factors)
    descend(table, *by_word(texts, space.places), space.neg_grads, rate)
    return loss


@inline
def _dot(a: Floats, b: Floats, at: int) -> float:
    sums = splat(0.0)
    for d in range(at, at + a.shape[1], LANES):
        sums = fma(load(a, d), load(b, d), sums)
    product: float = total(sums)
    return product


@kernel
def _normalize(vectors: Floats, factors: Floats) -> None:
    """Scale rows to unit length, and keep the factors. A zero row's factor is zero."""
    for row in range(len(vectors)):
        at = row * vectors.shape[1]
        square = _dot(vectors, vectors, at)
        factors[row] = 0.0 if square == 0 else 1 / math.sqrt(square)
        set_row(vectors, at, factors[row], vectors, at)


@kernel
def _normalize_backward(neg_grads: Floats, units: Floats, factors: Floats) -> None:
    for row in range(len(units)):
        at = row * units.shape[1]
        add_row(neg_grads, at, -_dot(neg_grads, units, at), units, at)
        set_row(neg_grads, at, factors[row], neg_grads, at)
