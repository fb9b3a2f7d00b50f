"""The cosines of candidates with their queries, and with each other.

`proposed[q]` lists query q's candidates, as rows of the whole index, and may have -1 anywhere. A
kernel handles those of one segment, whose rows start at `first`, and leaves the others' results.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.vectors.kernels.matrix_rows import Parts, add_row, dot_row

FOCUS = 0.1

Vectors = tuple[Parts, Floats]
"""A matrix of vectors, and their lengths."""


@kernel
def nearest_cosines(
    vectors: Vectors,
    bounds: Counts,
    first: int,
    directions: Floats,
    proposed: Ids,
    cosines: Array,
    nearest: Counts,
) -> None:
    """Fill in each candidate's highest cosine, and the vector that has it.

    The segment's document d has the vectors from `bounds[d]` up to `bounds[d + 1]`.
    """
    for query in range(len(proposed)):
        for at in range(proposed.shape[1]):
            document, highest = proposed[query, at] - first, -np.inf
            if 0 <= document < len(bounds) - 1:
                nearest[query, at] = bounds[document]
                for row in range(bounds[document], bounds[document + 1]):
                    cosine = _cosine(vectors, row, directions, query)
                    if cosine > highest:
                        nearest[query, at], highest = row, cosine
                cosines[query, at] = highest


@kernel
def add_leaders(
    vectors: Vectors,
    first: int,
    end: int,
    proposed: Ids,
    nearest: Counts,
    scores: Array,
    leaders: Floats,
) -> None:
    """Add the candidates' unit vectors to their query's row, times softmax(scores / FOCUS)."""
    matrix, lengths = vectors
    for query in range(len(scores)):
        top, total = -np.inf, 0.0
        for score in scores[query]:
            top = max(top, score)
        # Further behind than this, a document's share is under a millionth.
        least = top - 14 * FOCUS
        for score in scores[query]:
            total += np.exp((score - top) / FOCUS) if score > least else 0
        for at, score in enumerate(scores[query]):
            row = nearest[query, at]
            if score > least and first <= proposed[query, at] < end and lengths[row] > 0:
                share = np.exp((score - top) / FOCUS) / total
                add_row(matrix, row, np.float32(share / lengths[row]), leaders[query])


@kernel
def leader_cosines(
    vectors: Vectors,
    first: int,
    end: int,
    proposed: Ids,
    nearest: Counts,
    leaders: Floats,
    cosines: Array,
) -> None:
    for query in range(len(proposed)):
        for at in range(proposed.shape[1]):
            if first <= proposed[query, at] < end:
                cosines[query, at] = _cosine(vectors, nearest[query, at], leaders, query)


@inline
def _cosine(vectors: Vectors, row: int, directions: Floats, query: int) -> float:
    matrix, lengths = vectors
    return dot_row(matrix, row, directions, query) / lengths[row] if lengths[row] > 0 else 0.0
