"""Groups of near-duplicates among an index's documents, in about linear time."""

import math
from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.native.duplicates import band_keys, link_bucketed
from wordkiln.pacing import pause
from wordkiln.search.documents import DocumentStore

# The chance that a pair just at the threshold shares no band. Closer pairs are surer.
_MISS = 1e-3
_MOST_HASHES = 192


class Groups(NamedTuple):
    """Group g is `rows[starts[g]:ends[g]]`. The largest come first, and then the closest."""

    rows: Counts
    starts: Counts
    ends: Counts
    scores: Array


def find_groups(store: DocumentStore, word_terms: Ids, threshold: float, size: int) -> Groups:
    """Among the first `size` documents. Those without words are in no group."""
    passages = store.passages[: size + 1]
    bounds = store.token_bounds[passages]
    bags = store.tokens, bounds, word_terms
    counts = np.zeros(word_terms.max() + 1, np.int32)
    bands, share = _banding(threshold)
    factors = np.random.default_rng(0).integers(2**32, size=bands * share, dtype=np.uint32) | 1
    keys = np.empty((bands, size), np.uint32)
    band_keys(bags, counts, factors, keys)

    rows = np.flatnonzero(np.diff(bounds) > np.diff(passages)).astype(np.uint64)
    leaders, weakest = np.arange(size, dtype=np.int32), np.ones(size)
    for band in keys:
        pause()
        ordered = np.sort(band[rows].astype(np.uint64) << 32 | rows)
        link_bucketed(bags, counts, ordered, threshold, leaders, weakest)
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]

    sizes = np.bincount(leaders, minlength=size)
    members = np.flatnonzero(sizes[leaders] > 1)
    members = members[np.argsort(leaders[members], kind="stable")]
    firsts = np.flatnonzero(sizes > 1)
    ends, order = np.cumsum(sizes[firsts]), np.lexsort((-weakest[firsts], -sizes[firsts]))
    return Groups(members, (ends - sizes[firsts])[order], ends[order], weakest[firsts][order])


def _banding(threshold: float) -> tuple[int, int]:
    """How many bands, and the hashes in each: as many as can be, since they keep buckets small."""
    for share in range(16, 0, -1):
        bands = math.ceil(math.log(_MISS) / math.log1p(-(min(threshold, 0.9999) ** share)))
        if bands * share <= _MOST_HASHES:
            break
    return bands, share
