"""Choosing the most frequent strings, in an order that does not depend on where they were seen."""

import numpy as np

from wordkiln.jit.arrays import Counts
from wordkiln.text.kernels.word_ids import leading_bytes
from wordkiln.text.streams import Spans

_FEW = 256
_DEEPEST = 48


def alphabetical(strings: Spans, ids: Counts) -> Counts:
    """Sort `ids` by the code points of their strings, which is also the order of their bytes.

    This is a radix sort. Each round sorts the strings that are still tied, by a key that holds the
    tie group's number and then as many of the string's next bytes as fit. Python sorts the last
    few.
    """
    ids = ids.copy()
    places, ties, skipped = np.arange(len(ids)), np.zeros(len(ids), np.uint64), 0
    while len(places):
        source, starts, ends = strings.select(ids[places])
        if len(places) <= _FEW or skipped >= _DEEPEST:
            words = Spans(source, starts, ends).strings()
            ids[places] = ids[places[sorted(range(len(words)), key=words.__getitem__)]]
            break
        width = (63 - int(ties[-1]).bit_length()) // 8
        keys = np.empty(len(places), np.int64)
        leading_bytes(source, starts + skipped, ends, keys)
        merged = ties << np.uint64(8 * width) | keys.view(">u8") >> np.uint64(64 - 8 * width)
        order = np.argsort(merged)
        ids[places], merged, skipped = ids[places[order]], merged[order], skipped + width
        is_first = np.r_[True, merged[1:] != merged[:-1], True]
        tied = np.flatnonzero(~(is_first[:-1] & is_first[1:]))
        places, ties = places[tied], np.cumsum(is_first[tied], dtype=np.uint64)
    return ids


def most_frequent(strings: Spans, ids: Counts, counts: Counts, limit: int | None) -> Counts:
    """The first `limit` of `ids`, by falling count and then alphabetically."""
    if limit and limit < len(ids):
        ids = ids[counts[ids] >= np.partition(counts[ids], -limit)[-limit]]
    ids = alphabetical(strings, ids)
    return ids[np.argsort(-counts[ids], kind="stable")][:limit]
