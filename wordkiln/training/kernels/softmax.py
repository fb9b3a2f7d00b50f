"""The softmax loss of a mini-batch, for the language model and for word2vec.

Example e has a row h_e, and n_ew of its targets are the word w, whose output row is y_w:

    L = -sum over e, w of n_ew ln P(w | e)        P(w | e) = exp(h_e·y_w) / sum of exp(h_e·y_v)
    g_we = n_ew - P(w | e) * sum over v of n_ev
    -dL/dh = gᵀ y        -dL/dy = g h

Scores have a row for each word and a lane for each example, so no sum runs across the lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Counts, Floats
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, clamp, load, splat, store
from wordkiln.training.kernels.exp_log import exp
from wordkiln.training.kernels.products import multiply, transpose
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import padded


class Softmax(NamedTuple):
    """One thread's working space."""

    examples: Counts
    targets: Counts
    """Target i is the output row `targets[i]`, and belongs to the example `examples[i]`."""
    errors: Floats
    """The scores, and then g."""
    columns: Floats
    """h, transposed."""
    peaks: Floats
    sums: Floats
    shares: Floats


def new_softmax(batch: int, dim: int, words: int, max_targets: int) -> Softmax:
    examples, targets = np.zeros((2, max_targets), np.int64)
    peaks, sums, shares = new_rows(3, batch)
    errors, columns = new_rows(words, batch), new_rows(padded(dim), batch)
    return Softmax(examples, targets, errors, columns, peaks, sums, shares)


@inline
def _exponentiate(softmax: Softmax, scores: Floats) -> None:
    """Turn scores into exp(score - peak), and find each example's peak and sum."""
    peaks, sums, width = softmax.peaks, softmax.sums, scores.shape[1]
    for e in range(width):
        peaks[e], sums[e] = scores[0, e], 0
    for row in range(0, scores.size, width):
        for e in range(0, width, LANES):
            store(peaks, e, clamp(load(scores, row + e), load(peaks, e), splat(math.inf)))
    for row in range(0, scores.size, width):
        for e in range(0, width, LANES):
            odds = exp(load(scores, row + e) - load(peaks, e))
            store(scores, row + e, odds)
            store(sums, e, load(sums, e) + odds)


@kernel
def softmax_errors(softmax: Softmax, count: int, hs: Floats, ys: Floats, factor: float) -> float:
    """Write `factor` * g for the first `count` targets to `errors`, and return their loss."""
    errors, shares = softmax.errors[: len(ys)], softmax.shares
    transpose(softmax.columns, hs)
    multiply(errors, ys, softmax.columns, False)
    loss = 0.0
    for i in range(count):
        loss -= errors[softmax.targets[i], softmax.examples[i]]
    _exponentiate(softmax, errors)
    shares[:] = 0
    for e in softmax.examples[:count]:
        loss += softmax.peaks[e] + math.log(softmax.sums[e])
        shares[e] -= factor / softmax.sums[e]
    for row in range(0, errors.size, len(shares)):
        for e in range(0, len(shares), LANES):
            store(errors, row + e, load(errors, row + e) * load(shares, e))
    for i in range(count):
        errors[softmax.targets[i], softmax.examples[i]] += factor
    return loss
