"""IVF search: estimate the cosines in the clusters nearest a query, and rescore the best.

A unit row x in the cluster with the unit centroid c is stored as a·c + s·R(u - 1.5), where u is a
vector of 2-bit codes and R a random rotation, which gives every code the same spread. So

    q·x  ≈  a·(q·c) + s·(qR)·(u - 1.5).

`a` is chosen to make this exact for q = c, so the quantisation error affects only the part of q
that is orthogonal to c.

Centroids are ranked in 8 bits, as differences from their mean m, which keeps their precision when
all vectors point much the same way: q·c = (q - m)·(c - m) + m·(c - m) + q·m. The second term takes
the place of a row's error in `upper_bounds`, and the third is the same for every centroid.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordkiln.jit.arrays import Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.heaps import offer, sort_heap
from wordkiln.jit.simd import LANES, at_least, fma, load, prefetch_read, splat, store
from wordkiln.vectors.kernels.matrix_rows import Parts, dot_row, prefetch_row
from wordkiln.vectors.kernels.residual_products import BLOCK, MIDDLE, code_products
from wordkiln.vectors.kernels.shortlists import keep_best
from wordkiln.vectors.kernels.top_k import Queries, Rows, contains, cosine, quantise
from wordkiln.vectors.kernels.upper_bounds import QUERIES_AT_ONCE, TILE, tile_upper_bounds

Centroids = tuple[Floats, Rows, Parts]
"""The centroids' mean, their 8-bit differences from the mean, and the centroids themselves."""
Members = tuple[Counts, Ids, Bytes, Floats, Floats]
"""The inverted lists: `starts`, rows, residual codes, factors, and the rotation.

Cluster i has the positions from `starts[i]` to `starts[i + 1]`. The factors hold each block's
`BLOCK` values of a, and then its `BLOCK` values of s.
"""

_CACHE_LINE = 64
_BYTES_AHEAD = 4096
_ROWS_AHEAD = 8
# The shortlist is pruned when it has grown to this many times its depth.
_SLACK = 3


@kernel
def nearest_centroids(centroids: Centroids, directions: Floats) -> Ids:
    mean, rows, _ = centroids
    count = len(directions) + -len(directions) % QUERIES_AT_ONCE
    queries = _differences(directions, mean, count)
    best, nearest = np.full(count, -np.inf, np.float32), np.zeros(count, np.int32)
    scores = np.empty((count, TILE), np.float32)
    for tile in range(len(rows[0])):
        for first in range(0, count, QUERIES_AT_ONCE):
            if tile_upper_bounds(rows, tile, queries, first, QUERIES_AT_ONCE, best, scores):
                for query in range(first, first + QUERIES_AT_ONCE):
                    for part in range(0, TILE, LANES):
                        lanes = at_least(load(scores, query * TILE + part), splat(best[query]))
                        while lanes:
                            lane, lanes = part + trailing_zeros(lanes), lanes & (lanes - 1)
                            if scores[query, lane] > best[query]:
                                best[query] = scores[query, lane]
                                nearest[query] = tile * TILE + lane
    return nearest[: len(directions)]


@kernel
def scan_clusters(
    vectors: Parts,
    norms: Floats,
    centroids: Centroids,
    members: Members,
    directions: Floats,
    efforts: Counts,
    skip_starts: Counts,
    skipped: Counts,
) -> tuple[Floats, Ids]:
    """Approximate `scan_cosines`. `efforts[q]` is k, nprobe, and the number of rows to rescore."""
    count, clusters, deepest, largest = len(directions), len(members[0]) - 1, 0, 0
    for query in range(count):
        largest, deepest = max(largest, efforts[query, 0]), max(deepest, efforts[query, 2])
    ranks = _rank_centroids(centroids, directions)
    rotated = _rotated(directions, members[4])
    scores = np.full((count, largest), -np.inf, np.float32)
    ids = np.full(scores.shape, -1, np.int32)
    probed = np.empty(clusters, np.int32)
    estimates = np.empty(_SLACK * deepest + 2 * LANES, np.float32)
    places = np.empty(len(estimates), np.int32)
    for query in range(count):
        size, nprobe, depth = efforts[query, 0], efforts[query, 1], efforts[query, 2]
        for cluster in range(clusters):
            probed[np.uint64(cluster)] = cluster
        nprobe, _ = keep_best(ranks[query], probed, clusters, nprobe)
        # The nearest cluster goes first, so that few of the later rows make the shortlist.
        nearest = 0
        for probe in range(nprobe):
            nearest = probe if ranks[query, probe] > ranks[query, nearest] else nearest
        probed[0], probed[nearest] = probed[nearest], probed[0]
        request = directions, rotated, query
        listed = _shortlist(
            centroids[2], members, probed[:nprobe], request, depth, estimates, places
        )
        for at in range(listed):
            places[at] = members[1][places[at]]
        for at in range(-_ROWS_AHEAD, listed):
            if at + _ROWS_AHEAD < listed:
                prefetch_row(vectors, places[at + _ROWS_AHEAD])
                prefetch_read(norms, places[at + _ROWS_AHEAD])
            if at >= 0 and norms[places[at]]:
                row = places[at]
                if not contains(skipped, skip_starts[query], skip_starts[query + 1], row):
                    score = cosine(vectors, norms, row, directions, query)
                    offer(scores, ids, query, size, score, row)
        sort_heap(scores, ids, query, size)
    return scores, ids


@inline
def _shortlist(
    centroids: Parts,
    members: Members,
    probed: Ids,
    request: tuple[Floats, Queries, int],
    depth: int,
    estimates: Floats,
    places: Ids,
) -> int:
    """List the positions with about the `depth` best estimates, and return their number."""
    starts, _, codes, factors, _ = members
    directions, (query_codes, offsets, steps, _), query = request
    step = splat(steps[query])
    shift = splat(np.float32(MIDDLE / 128) * offsets[query] * steps[query])
    block_bytes = codes.strides[0]
    listed, floor = 0, np.float32(-np.inf)
    # A second cursor runs this many blocks ahead, and prefetches them.
    pending, fetched_probe, fetched, fetched_end = _BYTES_AHEAD // block_bytes + 1, 0, 0, 0
    for probe in range(len(probed)):
        start, end = starts[probed[probe]], starts[probed[probe] + 1]
        along = splat(dot_row(centroids, probed[probe], directions, query))
        for block in range(start // BLOCK, (end + BLOCK - 1) // BLOCK):
            pending += 1
            while pending and (fetched < fetched_end or fetched_probe < len(probed)):
                if fetched == fetched_end:
                    cluster, fetched_probe = probed[fetched_probe], fetched_probe + 1
                    fetched = starts[cluster] // BLOCK
                    fetched_end = (starts[cluster + 1] + BLOCK - 1) // BLOCK
                    prefetch_row(centroids, cluster)
                for at in range(0, block_bytes, _CACHE_LINE):
                    prefetch_read(codes, fetched * block_bytes + at)
                prefetch_read(factors, 2 * fetched * BLOCK)
                prefetch_read(factors, (2 * fetched + 1) * BLOCK)
                fetched, pending = fetched + 1, pending - 1
            for part in range(0, BLOCK, LANES):
                first, at = block * BLOCK + part, 2 * block * BLOCK + part
                across = fma(code_products(codes, first, query_codes, query), step, shift)
                found = fma(across, load(factors, at + BLOCK), along * load(factors, at))
                lanes = at_least(splat(floor), found) ^ ((1 << LANES) - 1)
                if not lanes:
                    continue
                store(estimates, listed, found)
                stored = listed
                while lanes:
                    lane, lanes = trailing_zeros(lanes), lanes & (lanes - 1)
                    estimates[np.uint64(listed)] = estimates[np.uint64(stored + lane)]
                    places[np.uint64(listed)] = first + lane
                    listed += start <= first + lane < end
                if listed >= _SLACK * depth:
                    listed, floor = keep_best(estimates, places, listed, depth)
    return keep_best(estimates, places, listed, depth)[0]


@kernel
def _rank_centroids(centroids: Centroids, directions: Floats) -> Floats:
    """Return each direction's products with the centroids, less a constant."""
    mean, rows, _ = centroids
    count, tiles = len(directions), len(rows[0])
    queries = _differences(directions, mean, count)
    ranks = np.empty((count, tiles * TILE + LANES), np.float32)
    scores, unused = np.empty((count, TILE), np.float32), np.zeros(count, np.float32)
    for tile in range(tiles):
        for query in range(count):
            tile_upper_bounds(rows, tile, queries, query, 1, unused, scores)
            for part in range(0, TILE, LANES):
                place = query * ranks.shape[1] + tile * TILE + part
                store(ranks, place, load(scores, query * TILE + part))
    return ranks


@kernel
def _differences(directions: Floats, mean: Floats, count: int) -> Queries:
    differences = np.empty(directions.shape, np.float32)
    for query in range(len(directions)):
        for at in range(len(mean)):
            differences[query, at] = directions[query, at] - mean[at]
    return quantise(differences, count)


@kernel
def _rotated(directions: Floats, rotation: Floats) -> Queries:
    dim, width = rotation.shape
    rotated = np.zeros((len(directions), width), np.float32)
    for query in range(len(directions)):
        for axis in range(dim):
            weight = splat(directions[query, axis])
            for at in range(0, width, LANES):
                place = query * width + at
                terms = load(rotation, axis * width + at)
                store(rotated, place, fma(weight, terms, load(rotated, place)))
    return quantise(rotated, len(directions))
