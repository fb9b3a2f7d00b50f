"""Texts as rows of weighted terms, the same way in training and in queries.

Terms are numbered: first the word n-grams, then the known words, then the new words of the texts
at hand. A word also stands for its character n-grams. They belong to the word and not to the text,
so their weights can be summed once for each known word, and only new words are ever spelled out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wordkiln.classify.kernels.label_scores import Sparse
from wordkiln.classify.kernels.text_features import (
    char_ngram_keys,
    count_terms,
    weigh_terms,
    word_ngram_keys,
)
from wordkiln.jit.arrays import Array, Arrays, Counts, Floats, Ids
from wordkiln.jit.key_table import find_keys
from wordkiln.jit.strings import ABSENT, END
from wordkiln.text.streams import Spans
from wordkiln.text.tables import Interner, StringTable

# Lengths beside that of a word n-gram with the same idf. They are part of the stored format.
WORD_LENGTH = 2.1
CHARACTER_LENGTH = 0.75

_UTF8_LEADS = np.array([0xC0, 0xE0, 0xF0], np.uint8)
_NO_WORDS: Sparse = np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32)


class Sizes(NamedTuple):
    word_ngrams: int
    """The most words in a term."""
    min_n: int
    max_n: int
    """The most characters in a character n-gram; 0 for none."""
    ngrams: int
    """How many word n-grams are known."""
    texts: int
    """How many texts the idf was counted in."""


class Encoded(NamedTuple):
    ids: Ids
    """The words, with `END` after each text."""
    rows: Sparse
    new: Sparse
    """The known character n-grams of each new word."""


@dataclass(frozen=True)
class Features:
    sizes: Sizes
    words: StringTable
    ngram_slots: Counts
    char_slots: Counts
    idf: Floats
    """The length of each known term."""
    char_idf: Floats

    def __post_init__(self) -> None:
        # Numba compiles anew for read-only arrays, which mapped ones are.
        for array in self.ngram_slots, self.char_slots, self.idf:
            array.flags.writeable = False

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        stored = (arrays[name] for name in ("ngram_slots", "char_slots", "idf", "char_idf"))
        sizes = Sizes(*arrays["feature_sizes"].tolist())
        return cls(sizes, StringTable.from_arrays("words", arrays), *stored)

    def arrays(self) -> dict[str, Array]:
        return self.words.arrays("words") | {
            "feature_sizes": np.array(self.sizes, np.int64),
            "ngram_slots": self.ngram_slots,
            "char_slots": self.char_slots,
            "idf": self.idf,
            "char_idf": self.char_idf,
        }

    @cached_property
    def unseen_idf(self) -> float:
        return float(root_idf(np.zeros(1), self.sizes.texts)[0])

    def encode(self, tokens: Spans) -> Encoded:
        """Return the weighted terms of a token stream's texts."""
        ids = self.words.find(tokens)
        absent = np.flatnonzero(ids == ABSENT)
        new, new_idf = _NO_WORDS, _NO_WORDS[2]
        if len(absent):
            new_words = Interner(len(absent))
            ids[absent] = len(self.words) + new_words.add(tokens.select(absent))
            spans = new_words.spans()
            new, new_idf = self.spell(spans), word_lengths(spans) * self.unseen_idf
        return Encoded(ids, self.weigh(self.count(ids), new_idf), new)

    def ngrams(self, ids: Ids) -> Ids:
        """Return, for each length from 2, the word n-gram that ends at each place, or -1."""
        found = np.empty((self.sizes.word_ngrams - 1, len(ids)), np.int32)
        for length, row in enumerate(found, 2):
            row[:] = find_keys(self.ngram_slots, word_ngram_keys(ids, len(self.words), length))
        return found

    def count(self, ids: Ids) -> tuple[Counts, Ids, Floats, Floats]:
        return count_terms(ids, np.flatnonzero(ids == END), self.ngrams(ids), self.sizes.ngrams)

    def weigh(self, counted: tuple[Counts, Ids, Floats, Floats], new_idf: Floats) -> Sparse:
        bounds, terms, values, unknown = counted
        weigh_terms(bounds, terms, values, unknown * self.unseen_idf**2, self.idf, new_idf)
        return bounds, terms, values

    def spell(self, words: Spans) -> Sparse:
        """Return each word's known character n-grams.

        With the unknown ones, their length would be 1.
        """
        bounds, keys = spelling_keys(words, self.sizes)
        grams, counts = find_keys(self.char_slots, keys), np.diff(bounds)
        known = grams >= 0
        values = np.full(len(grams), self.unseen_idf, np.float32)
        values[known] = self.char_idf[grams[known]]
        owners = np.repeat(np.arange(len(counts)), counts)
        values /= np.sqrt(np.bincount(owners, values * values))[owners]
        bounds = np.append(0, np.cumsum(known))[bounds]
        return bounds, grams[known], values[known]


def root_idf(frequencies: Array, texts: int) -> Floats:
    """Return the square root of the usual idf, which would weigh a typo above a word."""
    ratios = (1 + texts) / (1 + np.minimum(frequencies, texts))
    idf: Floats = np.sqrt(1 + np.log(ratios, dtype=np.float32))
    return idf


def spelling_keys(words: Spans, sizes: Sizes) -> tuple[Counts, Counts]:
    if not sizes.max_n:
        return np.zeros(len(words.starts) + 1, np.int64), np.empty(0, np.int64)
    return char_ngram_keys(*words, sizes.min_n, sizes.max_n)


def word_lengths(words: Spans) -> Floats:
    """Return the length of each word at an idf of 1.

    A lone character says less than a word does.
    """
    lead = words.source[words.starts]
    first_bytes = np.searchsorted(_UTF8_LEADS, lead, "right") + 1
    lengths = np.where(words.ends - words.starts > first_bytes, WORD_LENGTH, CHARACTER_LENGTH)
    return lengths.astype(np.float32)
