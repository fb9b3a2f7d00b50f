"""Scoring texts against a sparse matrix of weights, and choosing the best labels.

Row r of the weights is `values[bounds[r]:bounds[r + 1]]`, for the labels at the same indices of
`labels`. A full row has a value for each label in order, zero-padded to a multiple of 16. A full
row is recognised by its length, and needs no label lookups.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, fma, load, prefetch_read, splat, store

Sparse = tuple[Counts, Ids, Floats]
"""A CSR matrix: row bounds, columns and values."""
Weights = tuple[Counts, Array, Floats]
"""A CSR matrix whose columns are uint16 labels."""

_AHEAD = 12


@inline
def full_width(labels: int) -> int:
    return -(-labels // 16) * 16


@inline
def _add_row(lines: Floats, factor: np.float32, weights: Weights, row: int) -> None:
    """Add full rows to `lines[0]` and others to `lines[1]`; mixed stores would stall loads."""
    bounds, labels, values = weights
    start, end = bounds[np.uint64(row)], bounds[np.uint64(row + 1)]
    if end - start == lines.shape[1]:
        for at in range(0, end - start, LANES):
            store(lines, at, fma(splat(factor), load(values, start + at), load(lines, at)))
    else:
        for entry in range(np.uint64(start), np.uint64(end)):
            lines[1, labels[entry]] += factor * values[entry]


@kernel
def add_scores(
    scores: Floats, rows: Sparse, new: Sparse, weights: Weights, known: int
) -> tuple[Array, Floats]:
    """Add each text's weighted terms to its scores. Return which texts had a term with weights,
    and the sum of the squares of each one's known terms.

    Terms from `known` up are new words. `new` has their character n-grams, whose rows of weights
    follow those of the known terms.
    """
    (bounds, terms, values), (new_bounds, grams, shares) = rows, new
    found, squares = np.zeros(len(scores), np.bool_), np.zeros(len(scores), np.float32)
    lines = np.zeros((2, full_width(scores.shape[1])), np.float32)
    for row in range(len(scores)):
        for at in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            if np.int64(at) + 2 * _AHEAD < len(terms):
                prefetch_read(weights[0], terms[at + np.uint64(2 * _AHEAD)])
                start = weights[0][np.uint64(min(terms[at + np.uint64(_AHEAD)], known))]
                prefetch_read(weights[1], start)
                prefetch_read(weights[2], start)
            term = terms[at]
            if term < known:
                _add_row(lines, values[at], weights, term)
                found[row], squares[row] = True, squares[row] + values[at] * values[at]
                continue
            for part in range(new_bounds[term - known], new_bounds[term - known + 1]):
                _add_row(lines, values[at] * shares[part], weights, known + grams[part])
                found[row] = True
        for label in range(scores.shape[1]):
            scores[row, label] += lines[0, label] + lines[1, label]
        for lane in range(0, lines.size, LANES):
            store(lines, lane, splat(0.0))
    return found, squares


@kernel
def best_labels(scores: Floats, k: int) -> Counts:
    """Return the `k` highest columns of each row, best first. The later column wins a tie."""
    best = np.zeros((len(scores), k), np.int64)
    for row in range(len(scores)):
        line, chosen = scores[row], best[row]
        floor = line[0]
        for label in range(1, len(line)):
            if label < k or line[label] >= floor:
                at = min(label, k - 1)
                while at and line[chosen[at - 1]] <= line[label]:
                    chosen[at] = chosen[at - 1]
                    at -= 1
                chosen[at] = label
                floor = line[chosen[min(label, k - 1)]]
    return best
