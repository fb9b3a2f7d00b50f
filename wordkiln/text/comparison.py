"""Comparing two vocabularies."""

from dataclasses import dataclass

import numpy as np

from wordkiln.jit.arrays import Counts
from wordkiln.runtime.pacing import paced
from wordkiln.text.vocabulary import Vocabulary


def shared_rows(first: Vocabulary, second: Vocabulary) -> Counts:
    """Return the two rows of each word that both vocabularies have, in `first`'s order."""
    batches = (range(len(first))[some] for some in paced(len(first), 1024))
    found = (second.index(first.word(row)) for batch in batches for row in batch)
    rows = np.fromiter((-1 if row is None else row for row in found), np.int64, len(first))
    shared = np.flatnonzero(rows >= 0)
    return np.column_stack([shared, rows[shared]])


@dataclass(frozen=True)
class WordChanges:
    shared: int
    added: int
    lost: int
    added_words: list[str]
    """The first added words, in the vocabulary's order."""
    lost_words: list[str]


def word_changes(old: Vocabulary, new: Vocabulary, limit: int) -> WordChanges:
    pairs = shared_rows(new, old)
    return WordChanges(
        shared=len(pairs),
        added=len(new) - len(pairs),
        lost=len(old) - len(pairs),
        added_words=_others(new, pairs[:, 0], limit),
        lost_words=_others(old, pairs[:, 1], limit),
    )


def _others(vocabulary: Vocabulary, rows: Counts, limit: int) -> list[str]:
    others = np.delete(np.arange(len(vocabulary)), rows)
    return [vocabulary.word(row) for row in others[:limit]]
