"""Scoring texts against a sparse matrix of weights, and choosing the best labels.

Row r of the weights gives `values[bounds[r]:bounds[r + 1]]` to the labels at the same places of
`labels`, in rising order. So a row as long as there are labels is dense, and needs no look-ups.
"""

import numpy as np

from wordkiln.arrays import Array, Counts, Floats, Ids
from wordkiln.native.jit import inline, kernel
from wordkiln.native.simd import peek

Sparse = tuple[Counts, Ids, Floats]
"""Rows as `bounds`, columns and values."""
Weights = tuple[Counts, Array, Floats]
"""The same, with labels as uint16 for columns."""

_AHEAD = 12


@inline
def _add_row(scores: Floats, factor: np.float32, weights: Weights, row: int) -> None:
    bounds, labels, values = weights
    start, end = np.uint64(bounds[np.uint64(row)]), np.uint64(bounds[np.uint64(row + 1)])
    if end - start == len(scores):
        for label in range(end - start):
            scores[label] += factor * values[start + label]
    else:
        for at in range(start, end):
            scores[labels[at]] += factor * values[at]


@kernel
def add_scores(scores: Floats, rows: Sparse, new: Sparse, weights: Weights, known: int) -> Array:
    """Add each text's terms to its scores, and say whether it had any with a row of weights.

    Terms from `known` up are new words. `new` has their character n-grams, whose rows of weights
    follow those of the known terms.
    """
    (bounds, terms, values), (new_bounds, grams, shares) = rows, new
    found = np.zeros(len(scores), np.bool_)
    for row in range(len(scores)):
        line = scores[row]
        for at in range(bounds[row], bounds[row + 1]):
            if at + 2 * _AHEAD < len(terms):
                peek(weights[0], terms[at + 2 * _AHEAD])
                start = weights[0][min(terms[at + _AHEAD], known)]
                peek(weights[1], start)
                peek(weights[2], start)
            term = terms[at]
            if term < known:
                _add_row(line, values[at], weights, term)
                found[row] = True
                continue
            for part in range(new_bounds[term - known], new_bounds[term - known + 1]):
                _add_row(line, values[at] * shares[part], weights, known + grams[part])
                found[row] = True
    return found


@kernel
def best_labels(scores: Floats, k: int) -> Counts:
    """The `k` highest columns of each row, from the best. The later one wins a tie."""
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
