"""Finding near-duplicates: MinHash proposes pairs, and an exact count decides.

A document is the bag of its terms, in which the n-th use of a term is an element of its own. Two
documents' *likeness* is the Jaccard index of their bags: shared elements over all elements. Under
a random order of elements, two bags have the same first element with just that probability.
"""

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.native.jit import inline, kernel

Bags = tuple[Ids, Counts, Ids]
"""`tokens`, where each document's begin, and each word's term. Negative tokens are no words."""

# In a bucket, a document meets at most this many earlier ones, which keeps the work linear.
_MEETINGS = 16
_MIXER = 0x2545F4914F6CDD1D
_GOLDEN = 0x1E3779B97F4A7C15


@kernel
def band_keys(bags: Bags, counts: Ids, factors: Array, keys: Array) -> None:
    """Fill `keys[band, row]`, each a hash of the band's share of the document's MinHashes.

    Each odd factor gives an order of elements. `counts` is scratch, with a zero for each term.
    """
    tokens, bounds, word_terms = bags
    least, share = np.empty(len(factors), np.uint32), len(factors) // len(keys)
    for row in range(len(bounds) - 1):
        for at in range(len(least)):
            least[at] = 0xFFFFFFFF
        for at in range(bounds[row], bounds[row + 1]):
            if tokens[at] >= 0:
                term = word_terms[tokens[at]]
                counts[term] += 1
                element = np.uint32(_mix(np.int64(term) << 32 | counts[term]) >> 32)
                for order in range(len(factors)):
                    least[order] = min(least[order], np.uint32(element * factors[order]))
        _add_bag(bags, row, counts, -1)
        for band in range(len(keys)):
            key = 0
            for at in range(band * share, (band + 1) * share):
                key = (key + least[at]) * _GOLDEN
            keys[band, row] = _mix(key) >> 32


@kernel
def link_bucketed(
    bags: Bags, counts: Ids, ordered: Array, threshold: float, leaders: Ids, weakest: Array
) -> None:
    """Join the groups of documents that share a key and are alike enough.

    `ordered` has a band's sorted `key << 32 | row`. Following `leaders` from a row ends at the
    first of its group, for which `weakest` has the least likeness among the links that made it.
    """
    low, high = np.uint64(0xFFFFFFFF), np.uint64(32)
    first = 0
    for at in range(1, len(ordered)):
        if ordered[at] >> high != ordered[first] >> high:
            first = at
            continue
        row = int(np.int64(ordered[at] & low))
        for earlier in range(at - 1, max(first, at - _MEETINGS) - 1, -1):
            other = int(np.int64(ordered[earlier] & low))
            one, two = _leader(leaders, row), _leader(leaders, other)
            if one != two:
                likeness = _likeness(bags, row, other, counts)
                if likeness >= threshold:
                    leaders[max(one, two)] = min(one, two)
                    weakest[min(one, two)] = min(weakest[one], weakest[two], likeness)


@inline
def _mix(value: int) -> int:
    value *= _MIXER
    return (value ^ (value >> 29)) * _GOLDEN


@inline
def _leader(leaders: Ids, row: int) -> int:
    while leaders[row] != row:
        leaders[row] = leaders[leaders[row]]
        row = leaders[row]
    return row


@inline
def _add_bag(bags: Bags, row: int, counts: Ids, sign: int) -> tuple[int, int]:
    """Add a bag to `counts`, or take it away. Return its size, and how much of it was there."""
    tokens, bounds, word_terms = bags
    size = shared = 0
    for at in range(bounds[row], bounds[row + 1]):
        if tokens[at] >= 0:
            term = word_terms[tokens[at]]
            size, shared = size + 1, shared + (counts[term] > 0)
            counts[term] += sign
    return size, shared


@inline
def _likeness(bags: Bags, row: int, other: int, counts: Ids) -> float:
    size = _add_bag(bags, row, counts, 1)[0]
    other_size, shared = _add_bag(bags, other, counts, -1)
    _add_bag(bags, other, counts, 1)
    _add_bag(bags, row, counts, -1)
    return shared / (size + other_size - shared)
