"""The table that contrastive training starts from.

LSA's vectors know the corpus's topics, but they are so short for rare words that a text's most
telling words hardly count. So their lengths are evened out, though not all the way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from wordkiln.core.context import Monitor
from wordkiln.jit.arrays import Array, Floats
from wordkiln.jit.strings import END
from wordkiln.runtime.sharding import Mapper
from wordkiln.training.contrastive.examples import Passages
from wordkiln.training.contrastive.kernels.pooled import (
    by_word,
    multiply_sparse,
    new_places,
    weigh_texts,
)
from wordkiln.training.contrastive.lsa import fold_in, main_axes
from wordkiln.training.contrastive.tuning import Tuning
from wordkiln.training.kernels.random_rows import add_noise, word_keys
from wordkiln.training.kernels.rows import new_rows
from wordkiln.vectors.geometry import unit_rows

_ROOT_SHARE = 0.35
_ROOT_LETTERS = 5
_HAN = regex.compile(r"\p{Han}")
_BLOCK = 2**14
_SCALE_SAMPLE = 1024


@dataclass(frozen=True)
class FirstTable:
    passages: Passages
    weights: Floats
    seed: int
    mapper: Mapper
    monitor: Monitor

    def from_corpus(self, words: Sequence[str], dim: int, tuning: Tuning) -> Floats:
        table, values = main_axes(self.passages, self.weights, dim, self.seed, self.monitor)
        table = self._fold_in(table)
        scales = np.zeros(table.shape[1], np.float32)
        scales[: len(values)] = values**tuning.axis_power / _lengths(table.T)[: len(values)]
        table *= scales
        _even_out(table, words, tuning.length_power)
        if tuning.noise:
            self._add_noise(table, dim, words, tuning.noise * self.scale_of(table))
        return table

    def from_base(self, words: Sequence[str], base: Floats) -> Floats:
        """Extend a base's table. A new word mixes its passages' vectors and a random direction."""
        old, dim = base.shape
        table = new_rows(len(self.weights), dim)
        table[:old, :dim] = base
        if old < len(table):
            new = table[old:, :dim]
            new[...] = unit_rows(self._fold_in(table)[old:, :dim])
            self._add_noise(table[old:], dim, words[old:], 1.0)
            new *= (np.median(_lengths(base)) or 1) / math.sqrt(2)
        return table

    def scale_of(self, table: Floats) -> float:
        """Return how much longer the passages' vectors are than their rows of tf-idf weights."""
        sample = self.passages.where(slice(None, None, len(self.passages) // _SCALE_SAMPLE + 1))
        texts = weigh_texts(sample.texts(), self.weights, new_places(len(self.weights)))
        vectors = new_rows(len(sample), table.shape[1])
        multiply_sparse(vectors, texts, table)
        return float(np.linalg.norm(vectors) / np.linalg.norm(texts.values)) or 1.0

    def _fold_in(self, table: Floats) -> Floats:
        return fold_in(self.passages, self.weights, table, self.mapper, self.monitor)

    def _add_noise(self, rows: Floats, dim: int, words: Sequence[str], length: float) -> None:
        add_noise(rows, dim, word_keys(words), length * math.sqrt(3 / dim), self.seed)


def _even_out(table: Floats, words: Sequence[str], power: float) -> None:
    """Raise lengths to a power, and move each word toward its roots: the sums of their words."""
    numbers: dict[str, int] = {}
    ids = []
    for word in words:
        ids += [numbers.setdefault(root, len(numbers)) for root in _roots(word)]
        ids.append(END)
    places = new_places(len(numbers))
    members = weigh_texts(np.array(ids, np.int32), np.ones(len(numbers), np.float32), places)
    members.values[...] = 1
    roots = new_rows(len(numbers), table.shape[1])
    # Roots were numbered as they came, which is also the order of `by_word`.
    multiply_sparse(roots, by_word(members, places)[1], table)
    for rows in (table, roots):
        lengths = _lengths(rows)
        rows *= np.where(lengths > 0, lengths, 1)[:, None] ** np.float32(power - 1)

    sizes = np.diff(members.starts)
    members.values[...] = _ROOT_SHARE / np.repeat(sizes, sizes)
    means = new_rows(min(_BLOCK, len(words)), table.shape[1])
    for at in range(0, len(words), _BLOCK):
        block = table[at : at + _BLOCK]
        multiply_sparse(means, members._replace(starts=members.starts[at : at + _BLOCK + 1]), roots)
        block *= np.where(sizes[at : at + _BLOCK], 1 - _ROOT_SHARE, 1).astype(np.float32)[:, None]
        block += means[: len(block)]


def _roots(word: str) -> list[str]:
    """Return a word's Chinese characters, or its first letters. Numbers and ids have no root."""
    if not word.isascii() and (characters := _HAN.findall(word)):
        return characters
    return [word[:_ROOT_LETTERS]] if word.replace("'", "").isalpha() else []


def _lengths(rows: Floats) -> Array:
    lengths: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return lengths
