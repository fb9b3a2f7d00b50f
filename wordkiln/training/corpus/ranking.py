"""Choosing the most frequent strings, in an order that does not depend on where they were seen."""

import numpy as np

from wordkiln.arrays import Counts
from wordkiln.text.streams import Spans
from wordkiln.training.kernels.word_ids import leading_bytes


def alphabetical(strings: Spans, ids: Counts) -> Counts:
    """`ids` by the code points of their strings."""
    # Sorting by the first bytes leaves the slower exact sort little to do.
    ids = ids[np.argsort(leading_bytes(*strings.select(ids)))]
    words = strings.select(ids).strings()
    return ids[sorted(range(len(words)), key=words.__getitem__)]


def most_frequent(strings: Spans, ids: Counts, counts: Counts, limit: int | None) -> Counts:
    """The first `limit` of `ids`, by falling count and then alphabetically."""
    if limit and limit < len(ids):
        ids = ids[counts[ids] >= np.partition(counts[ids], -limit)[-limit]]
    ids = alphabetical(strings, ids)
    return ids[np.argsort(-counts[ids], kind="stable")][:limit]
