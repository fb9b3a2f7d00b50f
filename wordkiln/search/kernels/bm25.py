"""Exact BM25 top-k, by MaxScore with a bound for each term in each window.

In a window, the lowest-weight terms cannot lift a document into the top k by themselves. Only the
other, essential terms are summed in full. The non-essential terms are then looked up for the
remaining candidates, and a window whose bound is under the threshold is never read. Every score
adds its terms in one order, highest weight first, so skipping cannot change a score.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.heaps import offer, sort_heap
from wordkiln.search.kernels.candidates import LARGE_SIZE, SMALL_SIZE, score_window
from wordkiln.search.kernels.postings import (
    LARGE,
    PEAK_STEPS,
    RUN_LARGE,
    RUN_PEAK,
    RUN_SMALL,
    RUN_WINDOW,
    RUNS,
    SMALL,
    WINDOW,
    Norms,
    Postings,
)
from wordkiln.search.kernels.queries import Queries

# A term's cursor starts as its row of `starts`. `candidates.py` defines the next two columns.
_LAST_RUN = 5
# Bounds and scores round differently in float32, so the threshold is lowered a little.
_MARGIN = 1 - 1e-4
_TINY = 1e-30


@kernel
def add_best_documents(
    postings: Postings,
    norms: Norms,
    first: int,
    allowed: Bytes,
    queries: Queries,
    guess: int,
    scores: Floats,
    rows: Ids,
) -> None:
    """Offer a segment's documents to each query's heap. The earlier row wins a tie.

    `allowed` marks the rows that may be offered; if it is empty, all may. With `guess`, the heaps
    are empty, and the search starts from a score that so many of the segment's documents reach.
    """
    bounds, terms, weights = queries[:3]
    k, starts, runs = scores.shape[1], postings[0], postings[1]
    cursors = np.empty((len(terms), _LAST_RUN + 1), np.int64)
    ordered, rest = np.empty(len(terms), np.float32), np.empty(len(terms) + 1, np.float32)
    sums, candidates = np.zeros(WINDOW, np.float32), np.empty((2, WINDOW), np.uint16)
    peaks = np.empty((1, guess), np.float32), np.empty((1, guess), np.int32)
    # Scaling the norms moves an impact by at most the same factor.
    lowest = min(1 / float(norms[2]), 1)
    highest = np.float32(max(1 / float(norms[2]), 1) / PEAK_STEPS)
    query, is_retry = 0, False
    while query < len(scores):
        own = bounds[query], bounds[query + 1]
        size, floor = _open_cursors(starts, terms, weights, own, cursors, ordered), 0.0
        if size and guess and not is_retry:
            floor = _first_threshold(runs, cursors, ordered[0] * lowest, peaks)
        while True:
            window = _next_window(runs, cursors, ordered, size, highest, rest)
            if window < 0:
                break
            threshold = np.float32(max(max(floor, scores[query, 0]) * _MARGIN, _TINY))
            if rest[0] < threshold:
                continue
            start = window * WINDOW
            left = score_window(
                postings, norms, cursors, ordered, size, rest, threshold, start, sums, candidates
            )
            for at in range(left):
                row = start + candidates[0, at]
                if not len(allowed) or allowed[row]:
                    offer(scores, rows, query, k, sums[candidates[0, at]], first + row)
            for place in range(min(WINDOW, len(norms[0]) - start)):
                sums[place] = 0
        # The documents that reach the guess may have been deleted.
        is_retry = scores[query, 0] < floor * _MARGIN
        for at in range(k if is_retry else 0):
            scores[query, at], rows[query, at] = 0, -1
        query += not is_retry


@kernel
def sort_best(scores: Floats, rows: Ids) -> None:
    for query in range(len(scores)):
        sort_heap(scores, rows, query, scores.shape[1])


@inline
def _open_cursors(
    starts: Counts,
    terms: Ids,
    weights: Floats,
    own: tuple[int, int],
    cursors: Counts,
    ordered: Floats,
) -> int:
    """Point a cursor at each term that the segment has, by falling weight. Return their count."""
    size = 0
    for at in range(*own):
        place, term, weight = size, terms[at], weights[at]
        if term < 0:
            continue
        size += 1
        while place and ordered[place - 1] < weight:
            ordered[place] = ordered[place - 1]
            for column in range(_LAST_RUN + 1):
                cursors[place, column] = cursors[place - 1, column]
            place -= 1
        ordered[place] = weight
        for column in range(LARGE + 1):
            cursors[place, column] = starts[term, column]
        cursors[place, SMALL_SIZE] = cursors[place, LARGE_SIZE] = 0
        cursors[place, _LAST_RUN] = starts[term + 1, RUNS]
    return size


@inline
def _first_threshold(
    runs: Array, cursors: Counts, weight: float, heap: tuple[Floats, Ids]
) -> float:
    """Return a score that a heapful of documents reach: each run has one at its peak."""
    scores, rows = heap
    k = scores.shape[1]
    for at in range(k):
        scores[0, at], rows[0, at] = 0, -1
    for run in range(cursors[0, RUNS], cursors[0, _LAST_RUN]):
        offer(scores, rows, 0, k, weight * (runs[run, RUN_PEAK] - 1.0) / PEAK_STEPS, run)
    return float(scores[0, 0])


@inline
def _next_window(
    runs: Array, cursors: Counts, weights: Floats, size: int, step: np.float32, rest: Floats
) -> int:
    """Move on to the next window that has any of the terms, or return -1.

    `rest[t]` becomes the most that the terms from `t` on can add to a score there.
    """
    window = none = 1 << 16
    for term in range(size):
        small, large = cursors[term, SMALL_SIZE], cursors[term, LARGE_SIZE]
        cursors[term, RUNS] += small + large > 0
        cursors[term, SMALL] += small
        cursors[term, LARGE] += large
        if cursors[term, RUNS] < cursors[term, _LAST_RUN]:
            window = min(window, runs[cursors[term, RUNS], RUN_WINDOW])
    rest[size] = 0
    for term in range(size - 1, -1, -1):
        run = cursors[term, RUNS]
        cursors[term, SMALL_SIZE] = cursors[term, LARGE_SIZE] = 0
        rest[term] = rest[term + 1]
        if run < cursors[term, _LAST_RUN] and runs[run, RUN_WINDOW] == window:
            cursors[term, SMALL_SIZE] = runs[run, RUN_SMALL]
            cursors[term, LARGE_SIZE] = runs[run, RUN_LARGE]
            rest[term] += weights[term] * runs[run, RUN_PEAK] * step
    return -1 if window == none else window
