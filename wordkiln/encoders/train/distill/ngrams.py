"""Vectors for words outside the vocabulary, from their character n-grams."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import regex

from wordkiln.encoders.train.distill.least_squares import SparseMatrix, solve_ridge
from wordkiln.jit.arrays import Counts, Floats
from wordkiln.vectors.subwords import NgramHasher

# More lengths make a query slower and its vector no better.
_FOR_LETTERS = NgramHasher(3, 4, 2_000_000)
_FOR_SYLLABLES = replace(_FOR_LETTERS, min_n=1, max_n=3)
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hangul}]")
_LEAST_SYLLABIC_SHARE = 0.05

_PENALTY = 3
_STEPS = 10
# Regression predicts a new word at about half the length of a known one. Yet a rare word says the
# most about its text, and should weigh no less.
_GAIN = 2


def choose_hasher(words: Sequence[str]) -> NgramHasher:
    """Choose the n-gram lengths. Single characters are used only for scripts such as Chinese."""
    syllabic = sum(1 for word in words if _SYLLABLE.search(word))
    return _FOR_SYLLABLES if syllabic > _LEAST_SYLLABIC_SHARE * len(words) else _FOR_LETTERS


def ngram_means(words: Sequence[str], hasher: NgramHasher, buckets: Counts) -> SparseMatrix:
    """The matrix that takes the rows of `buckets` to each word's mean over all of its n-grams."""
    starts, found = hasher.hash(words)
    sizes = np.diff(starts)
    rows = np.repeat(np.arange(len(words)), sizes)
    stored = np.isin(found, buckets)
    rows, columns = rows[stored], np.searchsorted(buckets, found[stored])
    return SparseMatrix.of(rows, columns, 1 / sizes[rows], (len(words), len(buckets)))


def fit_ngrams(
    words: Sequence[str],
    vectors: Floats,
    hasher: NgramHasher,
    most: int,
    on_step: Callable[[float], None],
) -> tuple[Counts, Floats]:
    """The buckets to store, and the rows for them that best predict the words' vectors.

    The shortest n-grams are stored first, and then those that the most words have.
    """
    buckets, counts = np.unique(hasher.hash(words)[1], return_counts=True)
    is_shortest = np.isin(buckets, replace(hasher, max_n=hasher.min_n).hash(words)[1])
    buckets = np.sort(buckets[np.lexsort((-counts, ~is_shortest))[:most]])
    design = ngram_means(words, hasher, buckets)
    penalties = np.full(len(buckets), _PENALTY * np.mean(design.values**2), np.float32)
    return buckets, _GAIN * solve_ridge(design, vectors, penalties, _STEPS, on_step)
