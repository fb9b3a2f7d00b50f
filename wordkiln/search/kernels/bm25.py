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
    Postings,
)
from wordkiln.search.kernels.queries import Queries

# A term's cursor starts as its row of `starts`. `candidates.py` defines the next two columns.
_LAST_RUN = 5
# Bounds and scores round differently in float32, so the threshold is lowered a little.
_MARGIN = 1 - 1e-4
_TINY = 1e-30


@kernel
def best_documents(
    postings: Postings, queries: Queries, k: int, allowed: Bytes
) -> tuple[Floats, Ids]:
    """Return each query's scores and rows, best first, padded with -1. The earlier row wins a tie.

    `allowed` marks the rows that may be returned; if it is empty, all may.
    """
    bounds, terms, weights = queries[:3]
    scores = np.zeros((len(bounds) - 1, k), np.float32)
    rows = np.full(scores.shape, -1, np.int32)
    cursors = np.empty((len(terms), _LAST_RUN + 1), np.int64)
    ordered, rest = np.empty(len(terms), np.float32), np.empty(len(terms) + 1, np.float32)
    sums, candidates = np.zeros(WINDOW, np.float32), np.empty((2, WINDOW), np.uint16)
    for query in range(len(bounds) - 1):
        size = bounds[query + 1] - bounds[query]
        _open_cursors(postings[0], terms, weights, bounds[query], size, cursors, ordered)
        floor = 0.0
        if size and not len(allowed):
            floor = _first_threshold(postings[1], cursors, ordered[0], scores, rows, query)
        while True:
            window = _next_window(postings[1], cursors, ordered, size, rest)
            if window < 0:
                break
            threshold = np.float32(max(max(floor, scores[query, 0]) * _MARGIN, _TINY))
            if rest[0] < threshold:
                continue
            first = window * WINDOW
            left = score_window(
                postings, cursors, ordered, size, rest, threshold, first, sums, candidates
            )
            for at in range(left):
                row = first + candidates[0, at]
                if not len(allowed) or allowed[row]:
                    offer(scores, rows, query, k, sums[candidates[0, at]], row)
            for place in range(WINDOW):
                sums[place] = 0
        sort_heap(scores, rows, query, k)
    return scores, rows


@inline
def _open_cursors(
    starts: Counts,
    terms: Ids,
    weights: Floats,
    first: int,
    size: int,
    cursors: Counts,
    ordered: Floats,
) -> None:
    """Sort a query's terms by falling weight, and point a cursor at the start of each."""
    for at in range(size):
        place, term, weight = at, terms[first + at], weights[first + at]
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


@inline
def _first_threshold(
    runs: Array, cursors: Counts, weight: float, scores: Floats, rows: Ids, query: int
) -> float:
    """Return a score that k documents reach: each run of the first term has one at its peak."""
    k = scores.shape[1]
    for run in range(cursors[0, RUNS], cursors[0, _LAST_RUN]):
        offer(scores, rows, query, k, weight * (runs[run, RUN_PEAK] - 1.0) / PEAK_STEPS, run)
    floor = float(scores[query, 0])
    for at in range(k):
        scores[query, at], rows[query, at] = 0, -1
    return floor


@inline
def _next_window(runs: Array, cursors: Counts, weights: Floats, size: int, rest: Floats) -> int:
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
            rest[term] += weights[term] * runs[run, RUN_PEAK] * np.float32(1 / PEAK_STEPS)
    return -1 if window == none else window
