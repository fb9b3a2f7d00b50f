"""Matching the words of one vocabulary to those of another."""

import numpy as np

from wordkiln.jit.arrays import Counts
from wordkiln.runtime.pacing import paced
from wordkiln.text.vocabulary import Vocabulary


def shared_rows(first: Vocabulary, second: Vocabulary) -> Counts:
    """For each word that both spell exactly alike, in `first`'s order: its row in each."""
    stretches = (range(len(first))[some] for some in paced(len(first), 1024))
    found = (second.index(first.word(row)) for stretch in stretches for row in stretch)
    rows = np.fromiter((-1 if row is None else row for row in found), np.int64, len(first))
    shared = np.flatnonzero(rows >= 0)
    return np.column_stack([shared, rows[shared]])
