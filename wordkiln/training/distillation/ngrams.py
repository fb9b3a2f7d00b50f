"""Vectors for words outside the vocabulary, from their character n-grams."""

from collections.abc import Callable, Sequence

import numpy as np

from wordkiln.arrays import Counts, Floats
from wordkiln.training.distillation.least_squares import SparseMatrix, solve_ridge
from wordkiln.vectors.subwords import NgramHasher

# From single characters, which carry meaning in Chinese, to the stems of English.
HASHER = NgramHasher(1, 5, 2_000_000)

_CHARACTERS = NgramHasher(1, 1, HASHER.buckets)
_PENALTY = 3
_STEPS = 10
# Regression predicts a new word at about half the length of a known one. Yet a rare word says the
# most about its text, and should weigh no less.
_GAIN = 2


def ngram_means(words: Sequence[str], buckets: Counts) -> SparseMatrix:
    """The matrix that takes the rows of `buckets` to each word's mean over all of its n-grams."""
    starts, found = HASHER.hash(words)
    sizes = np.diff(starts)
    rows = np.repeat(np.arange(len(words)), sizes)
    stored = np.isin(found, buckets)
    rows, columns = rows[stored], np.searchsorted(buckets, found[stored])
    return SparseMatrix.of(rows, columns, 1 / sizes[rows], (len(words), len(buckets)))


def fit_ngrams(
    words: Sequence[str], vectors: Floats, most: int, on_step: Callable[[float], None]
) -> tuple[Counts, Floats]:
    """The buckets to store, and the rows for them that best predict the words' vectors.

    Every single character is stored first, and then the n-grams that the most words have.
    """
    buckets, counts = np.unique(HASHER.hash(words)[1], return_counts=True)
    is_character = np.isin(buckets, _CHARACTERS.hash(words)[1])
    buckets = np.sort(buckets[np.lexsort((-counts, ~is_character))[:most]])
    design = ngram_means(words, buckets)
    penalties = np.full(len(buckets), _PENALTY * np.mean(design.values**2), np.float32)
    return buckets, _GAIN * solve_ridge(design, vectors, penalties, _STEPS, on_step)
