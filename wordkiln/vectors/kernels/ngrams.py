"""Character n-grams, hashed exactly as fastText hashes them."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts
from wordkiln.jit.decorators import inline, kernel

_FNV_OFFSET = 2166136261
_FNV_PRIME = 16777619


@kernel
def ngram_buckets(
    text: Bytes, bounds: Counts, min_n: int, max_n: int, buckets: int
) -> tuple[Counts, Counts]:
    """Return `starts` and `found`: word w has the buckets `found[starts[w]:starts[w + 1]]`.

    Word w is the UTF-8 in `text[bounds[w]:bounds[w + 1]]`, with its `<` and `>`. Lengths are in
    characters, and a lone `<` or `>` is no n-gram.
    """
    starts = np.zeros(len(bounds), np.int64)
    found = np.empty(len(text) * max(0, max_n - min_n + 1), np.int64)
    total = 0
    for word in range(len(bounds) - 1):
        first, last = bounds[word], bounds[word + 1]
        total = append_buckets(text, first, last, (min_n, max_n, buckets), found, total)
        starts[word + 1] = total
    return starts, found[:total]


@inline
def append_buckets(
    text: Bytes, first: int, last: int, hasher: tuple[int, int, int], found: Counts, total: int
) -> int:
    """Append the buckets of `text[first:last]` to `found[:total]`, and return its new size."""
    min_n, max_n, buckets = hasher
    for begin in range(first, last):
        if text[begin] & 0xC0 == 0x80:
            continue
        state, length = _FNV_OFFSET, 0
        for at in range(begin, last):
            # fastText reads bytes as signed chars, so the top bit spreads.
            state = ((state ^ int(np.int8(text[at]))) * _FNV_PRIME) & 0xFFFFFFFF
            if at + 1 < last and text[at + 1] & 0xC0 == 0x80:
                continue
            length += 1
            if length > max_n:
                break
            if length >= min_n and (length > 1 or (begin > first and at + 1 < last)):
                found[total] = state % buckets
                total += 1
    return total
