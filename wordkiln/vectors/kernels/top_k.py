"""Exact top-k search. A row is scored in float32 only if its 8-bit bound could make the top k.

`allowed` is a bit mask of the rows that may be returned, with one int64 for each tile. If it is
empty, every row is allowed.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordkiln.jit.arrays import Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.heaps import offer, sort_heap
from wordkiln.jit.simd import LANES, at_least, load, prefetch_read, splat
from wordkiln.vectors.kernels.byte_products import NARROW, RUN, RUN_LIMIT
from wordkiln.vectors.kernels.matrix_rows import Parts, dot_row, prefetch_row
from wordkiln.vectors.kernels.upper_bounds import GROUP, QUERIES_AT_ONCE, TILE, tile_upper_bounds

Rows = tuple[Bytes, Floats, Floats]
Queries = tuple[Ids, Ids, Floats, Floats]

# gensim's guard against division by zero in 3CosMul.
_EPSILON = 1e-6
_ROWS_AHEAD = 8


@kernel
def scan_cosines(
    vectors: Parts,
    norms: Floats,
    rows: Rows,
    allowed: Counts,
    directions: Floats,
    sizes: Counts,
    limits: Counts,
    skip_starts: Counts,
    skipped: Counts,
) -> tuple[Floats, Ids]:
    """Return the `sizes[q]` nearest of the first `limits[q]` rows for each unit `directions[q]`.

    Rows come best first, without the sorted `skipped[skip_starts[q]:skip_starts[q + 1]]`. All
    queries share one pass over the rows.
    """
    count = len(directions)
    padded = count if count == 1 else count + -count % QUERIES_AT_ONCE
    queries = quantise(directions, padded)
    scores = np.full((count, max(sizes)), -np.inf, np.float32)
    ids = np.full(scores.shape, -1, np.int32)
    upper_bounds = np.empty((padded, TILE), np.float32)
    # Nothing clears a floor of +inf, which is what padding and zero vectors get.
    floors = np.empty(padded, np.float32)
    for query in range(padded):
        floors[query] = -np.inf if queries[2][query] else np.inf
    for tile in range((max(limits) + TILE - 1) // TILE):
        lanes = allowed[tile] if len(allowed) else -1
        first = 0
        while lanes and first < count:
            if count - first > 1:
                last = first + QUERIES_AT_ONCE
                found = tile_upper_bounds(
                    rows, tile, queries, first, QUERIES_AT_ONCE, floors, upper_bounds
                )
            else:
                last = first + 1
                found = tile_upper_bounds(rows, tile, queries, first, 1, floors, upper_bounds)
            for query in range(first, min(last, count) if found else first):
                promising = lanes & _first_lanes(limits[query] - tile * TILE)
                promising &= _lanes_above(upper_bounds, query, floors[query])
                while promising:
                    lane = trailing_zeros(promising)
                    row, promising = tile * TILE + lane, promising & (promising - 1)
                    if upper_bounds[query, lane] > floors[query] and not contains(
                        skipped, skip_starts[query], skip_starts[query + 1], row
                    ):
                        score = cosine(vectors, norms, row, directions, query)
                        floors[query] = offer(scores, ids, query, sizes[query], score, row)
            first = last
    for query in range(count):
        sort_heap(scores, ids, query, sizes[query])
    return scores, ids


@kernel
def scan_listed(
    vectors: Parts,
    norms: Floats,
    listed: Counts,
    directions: Floats,
    sizes: Counts,
    limits: Counts,
    skip_starts: Counts,
    skipped: Counts,
) -> tuple[Floats, Ids]:
    """Run `scan_cosines` on a few float32 rows, listed in rising order, with the same scores."""
    scores = np.full((len(directions), max(sizes)), -np.inf, np.float32)
    ids = np.full(scores.shape, -1, np.int32)
    for place, row in enumerate(listed):
        if place + _ROWS_AHEAD < len(listed):
            prefetch_row(vectors, listed[place + _ROWS_AHEAD])
            prefetch_read(norms, listed[place + _ROWS_AHEAD])
        for query in range(len(directions) if norms[row] else 0):
            score = cosine(vectors, norms, row, directions, query)
            if score < scores[query, 0] or row >= limits[query]:
                continue
            if not contains(skipped, skip_starts[query], skip_starts[query + 1], row):
                offer(scores, ids, query, sizes[query], score, row)
    for query in range(len(directions)):
        sort_heap(scores, ids, query, sizes[query])
    return scores, ids


@kernel
def scan_ratio(
    vectors: Parts,
    norms: Floats,
    rows: Rows,
    allowed: Counts,
    directions: Floats,
    positives: int,
    size: int,
    limit: int,
    skipped: Counts,
) -> tuple[Floats, Ids]:
    """The best rows by 3CosMul: with h = (1 + cos) / 2, the product of h over the first
    `positives` directions, over the product for the others. Those others come negated, since an
    upper bound on the cosine with -q is a lower bound on the cosine with q."""
    count = len(directions)
    queries = quantise(directions, count)
    scores = np.full((1, size), -np.inf, np.float32)
    ids = np.full(scores.shape, -1, np.int32)
    unused = np.zeros(count, np.float32)
    cosines = np.empty((count, TILE), np.float32)
    ratios = np.empty((2, TILE), np.float32)
    for tile in range((limit + TILE - 1) // TILE):
        lanes = allowed[tile] if len(allowed) else -1
        if not lanes:
            continue
        for query in range(count):
            tile_upper_bounds(rows, tile, queries, query, 1, unused, cosines)
        _ratios(cosines, positives, ratios, 0, TILE)
        for lane in range(min(TILE, limit - tile * TILE)):
            row = tile * TILE + lane
            if ratios[0, lane] < scores[0, 0] or norms[row] == 0 or not lanes >> lane & 1:
                continue
            if not contains(skipped, 0, len(skipped), row):
                for query in range(count):
                    cosines[query, lane] = cosine(vectors, norms, row, directions, query)
                _ratios(cosines, positives, ratios, lane, lane + 1)
                offer(scores, ids, 0, size, ratios[0, lane], row)
    sort_heap(scores, ids, 0, size)
    return scores, ids


@kernel
def quantise(directions: Floats, count: int) -> Queries:
    """The 8-bit form of the directions, followed by zeros up to `count` queries."""
    dim = directions.shape[1]
    codes = np.zeros((count, (dim + GROUP - 1) // GROUP * GROUP), np.int8)
    offsets = np.zeros(count, np.int32)
    steps = np.zeros(count, np.float32)
    errors = np.zeros(count, np.float32)
    for query in range(len(directions)):
        steps[query] = _step(directions, query)
        squares = 0.0
        for at in range(dim):
            code = round(directions[query, at] / steps[query]) if steps[query] else 0
            codes[query, at] = code
            offsets[query] -= 128 * code
            squares += (directions[query, at] - code * steps[query]) ** 2
        # No row's error is above sqrt(dim) / 254. The last term covers float32 rounding.
        errors[query] = np.sqrt(squares) * (1 + np.sqrt(dim) / 254) + 1e-5
    return codes.view(np.int32), offsets, steps, errors


@inline
def _step(directions: Floats, query: int) -> float:
    """Return the finest quantisation step at which no 8-bit code or 16-bit sum overflows."""
    dim = directions.shape[1]
    step = 0.0
    for at in range(dim):
        step = max(step, abs(directions[query, at]) / 127)
    for start in range(0, dim if NARROW else 0, RUN * GROUP):
        for half in range(2):
            up = down = 0.0
            for at in range(start, min(start + RUN * GROUP, dim)):
                if at % GROUP // 2 == half:
                    up += max(directions[query, at], 0.0)
                    down += max(-directions[query, at], 0.0)
            # Rounding adds at most a half to each of the 2 * RUN codes.
            step = max(step, max(up, down) / (RUN_LIMIT - RUN))
    return step


@inline
def _first_lanes(count: int) -> int:
    return -1 if count >= TILE else (1 << max(count, 0)) - 1


@inline
def _lanes_above(upper_bounds: Floats, query: int, floor: np.float32) -> int:
    below = 0
    for lane in range(0, TILE, LANES):
        below |= at_least(splat(floor), load(upper_bounds, query * TILE + lane)) << lane
    return ~below


@inline
def cosine(vectors: Parts, norms: Floats, row: int, directions: Floats, query: int) -> float:
    return float(max(-1.0, min(1.0, dot_row(vectors, row, directions, query) / norms[row])))


@inline
def _ratios(cosines: Floats, positives: int, ratios: Floats, start: int, end: int) -> None:
    """Put the 3CosMul scores of some lanes in `ratios[0]`."""
    zero, half = np.float32(0), np.float32(0.5)
    lanes = range(np.uint64(start), np.uint64(end))  # unsigned, so that the loops vectorise
    for lane in lanes:
        ratios[0, lane] = ratios[1, lane] = 1
    for query in range(len(cosines)):
        side, slope = (0, half) if query < positives else (1, -half)
        for lane in lanes:
            ratios[side, lane] *= max(zero, half + slope * cosines[query, lane])
    for lane in lanes:
        ratios[0, lane] /= ratios[1, lane] + np.float32(_EPSILON)


@inline
def contains(ordered: Counts, start: int, end: int, value: int) -> bool:
    while start < end:
        middle = (start + end) // 2
        if ordered[middle] == value:
            return True
        start, end = (middle + 1, end) if ordered[middle] < value else (start, middle)
    return False
