"""Min-heaps that keep the top k rows of a search.

Each query has a heap, worst on top: `scores[q, :k]` and `ids[q, :k]`, which start as -inf and -1.
Equal scores go to the earlier row.
"""

import numpy as np

from wordkiln.jit.arrays import Floats, Ids
from wordkiln.jit.decorators import inline


@inline
def offer(scores: Floats, ids: Ids, heap: int, size: int, score: float, row: int) -> np.float32:
    """Push a row if it beats the worst row in the heap. Return the heap's new lowest score."""
    if _worse(scores[heap, 0], ids[heap, 0], np.float32(score), row):
        _replace_top(scores, ids, heap, size, np.float32(score), row)
    return np.float32(scores[heap, 0])


@inline
def _replace_top(
    scores: Floats, ids: Ids, heap: int, size: int, score: np.float32, row: int
) -> None:
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _worse(
            scores[heap, child + 1], ids[heap, child + 1], scores[heap, child], ids[heap, child]
        ):
            child += 1
        if not _worse(scores[heap, child], ids[heap, child], score, row):
            break
        scores[heap, place], ids[heap, place] = scores[heap, child], ids[heap, child]
        place = child
    scores[heap, place], ids[heap, place] = score, row


@inline
def _worse(score: np.float32, row: int, other_score: np.float32, other_row: int) -> bool:
    return bool(score < other_score or (score == other_score and row > other_row))


@inline
def sort_heap(scores: Floats, ids: Ids, heap: int, size: int) -> None:
    for last in range(size - 1, 0, -1):
        score, row = scores[heap, last], ids[heap, last]
        scores[heap, last], ids[heap, last] = scores[heap, 0], ids[heap, 0]
        _replace_top(scores, ids, heap, last, score, row)
