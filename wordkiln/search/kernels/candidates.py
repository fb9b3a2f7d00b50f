"""Summing one window's BM25 scores, and pruning those that cannot reach the top k.

Row t of `cursors` says where term t's run lies, and `rest[t]` is the most that the terms from t on
can add to a score. A place is a document's offset in the window. `candidates[0]` lists the places
not yet pruned; `candidates[1]` is scratch.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordkiln.jit.arrays import Array, Counts, Floats
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, at_least, count_bits, load, prefetch_read, splat
from wordkiln.search.kernels.postings import (
    COUNT_BITS,
    LARGE,
    MAX_SMALL,
    SMALL,
    WINDOW,
    Norms,
    Postings,
    impact,
    norm_of,
)

# The columns of a cursor that count its postings in the present window.
SMALL_SIZE, LARGE_SIZE = 3, 4

# A binary search for one document costs about as much as summing this many postings.
_SEARCH_COST = 12
# Summing a run of up to this many postings costs less than counting the candidates.
_SHORT_RUN = 96
_POSTINGS_PER_LINE = 32
_ALL_PLACES = WINDOW + 1


@inline
def score_window(
    postings: Postings,
    norms: Norms,
    cursors: Counts,
    weights: Floats,
    size: int,
    rest: Floats,
    threshold: np.float32,
    first: int,
    sums: Floats,
    candidates: Array,
) -> int:
    """Return how many places reach `threshold`, in the window that starts at the row `first`."""
    _, _, small, large = postings
    left = _ALL_PLACES
    for term in range(size):
        start, length, weight = cursors[term, SMALL], cursors[term, SMALL_SIZE], weights[term]
        needed = threshold - rest[term]
        if left != _ALL_PLACES:
            left = _prune(sums, candidates, left, needed)
        elif needed > 0 and length > _SHORT_RUN and _estimate(sums, needed) * _SEARCH_COST < length:
            left = _select(sums, candidates, needed)
        if not left:
            return 0
        if left * _SEARCH_COST < length:
            _search(small, start, length, candidates, left)
            for at in range(left):
                posting, place = np.int64(small[start + candidates[1, at]]), candidates[0, at]
                if posting >> COUNT_BITS == place:
                    sums[place] += weight * impact(
                        posting & MAX_SMALL, norm_of(norms, first + place)
                    )
        else:
            for at in range(start, start + length):
                posting = np.int64(small[np.uint64(at)])
                place = posting >> COUNT_BITS
                norm = norm_of(norms, first + place)
                sums[np.uint64(place)] += weight * impact(posting & MAX_SMALL, norm)
            # The term's next run follows this one, and is likely to be read as well.
            prefetch_read(small, start + length + _POSTINGS_PER_LINE)
            prefetch_read(small, start + length + 2 * _POSTINGS_PER_LINE)
        for at in range(cursors[term, LARGE], cursors[term, LARGE] + cursors[term, LARGE_SIZE]):
            sums[large[at, 0]] += weight * impact(
                large[at, 1], norm_of(norms, first + large[at, 0])
            )
    return (
        _select(sums, candidates, threshold)
        if left == _ALL_PLACES
        else _prune(sums, candidates, left, threshold)
    )


@inline
def _estimate(sums: Floats, needed: np.float32) -> int:
    """Estimate how many documents have the score needed, by sampling a quarter of the window."""
    count, bound = 0, splat(needed)
    for first in range(0, WINDOW, 4 * LANES):
        count += count_bits(at_least(load(sums, first), bound))
    return 4 * count


@inline
def _select(sums: Floats, candidates: Array, needed: np.float32) -> int:
    """List the places that have the score needed."""
    left, bound = 0, splat(needed)
    for first in range(0, WINDOW, 64):
        bits = 0
        for lane in range(0, 64, LANES):
            bits |= at_least(load(sums, first + lane), bound) << lane
        while bits:
            candidates[0, np.uint64(left)] = first + trailing_zeros(bits)
            left, bits = left + 1, bits & (bits - 1)
    return left


@inline
def _search(small: Array, start: int, length: int, candidates: Array, left: int) -> None:
    """Find in a run the last posting that is not past each place, or else its first.

    The binary searches advance in lockstep and never branch, so their cache misses overlap.
    """
    for at in range(left):
        candidates[1, np.uint64(at)] = 0
    while length > 1:
        half = length >> 1
        for at in range(np.uint64(left)):
            found = np.int64(small[np.uint64(start + candidates[1, at] + half)]) >> COUNT_BITS
            candidates[1, at] += half & ((found - candidates[0, at] - 1) >> 16)
        length -= half


@inline
def _prune(sums: Floats, candidates: Array, left: int, needed: np.float32) -> int:
    kept = 0
    for at in range(left):
        place = candidates[0, np.uint64(at)]
        candidates[0, np.uint64(kept)] = place
        kept += sums[place] >= needed
    return kept
