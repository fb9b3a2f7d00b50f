"""An index's words that are near a query's word: a typo away from it, or its completions."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Ids, read_only
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.queries import EXACT, PAIR
from wordkiln.search.kernels.spelling import LONGEST, near_strings, sketch_strings
from wordkiln.text import terms
from wordkiln.text.streams import as_bytes
from wordkiln.text.vocabulary import Vocabulary

ONE_EDIT, TWO_EDITS = 4, 8
"""The fewest letters of a word that may have one typo, and of one that may have two."""

# The factor of a completion, of one edit and of two. All but the likeliest word get a part of it.
_FACTORS, _OTHERS = np.array([0.7, 0.8, 0.6]), 0.5
_MOST_TYPOS, _MOST_COMPLETIONS = 4, 50


class Near(NamedTuple):
    word: str
    term: int
    factor: float
    """What its idf is scaled by."""


class Speller:
    def __init__(
        self, store: DocumentStore, vocabulary: Vocabulary, word_terms: Ids, roles: Bytes
    ) -> None:
        self._store, self._vocabulary = store, vocabulary
        self._word_terms, self._roles = word_terms, roles
        self._frequencies: Counts = store.arrays["vocab_document_frequencies"]

    def near(self, word: str, term: int, corrects: bool, is_open: bool) -> list[Near]:
        """Return the likeliest other terms for a word, best first. `term` is its own, if any.

        One that `is_open` is being typed, and so is completed whatever its length.
        """
        has_typos = corrects and word.isalpha() and len(word) >= ONE_EDIT
        if len(word) > LONGEST or not (has_typos or is_open):
            return []
        edits = has_typos * (1 + (len(word) >= TWO_EDITS))
        words, costs = near_strings(*self._words, as_bytes(word), edits, True)
        found = self._word_terms[words]
        if is_open:
            more = self._open_terms(word)
            found, costs = np.append(found, more), np.append(costs, np.zeros(len(more), int))
        # A completion is likelier than a typo only while the word is being typed.
        ranks = costs if is_open else np.where(costs, costs, 1.5)
        order = np.lexsort((-self._frequencies[found], ranks))
        order = order[np.sort(np.unique(found[order], return_index=True)[1])]
        order = order[(found[order] != term) & (self._roles[found[order]] != EXACT)]
        if not len(order := order[: _MOST_COMPLETIONS if is_open else _MOST_TYPOS]):
            return []
        found, idf = found[order], self._idf(found[order])
        # No guess may count for more than the word itself, or than the likeliest guess.
        most = self._idf(np.array([term]))[0] if term >= 0 else idf[0]
        factors = _FACTORS[costs[order]] * np.minimum(most / idf, 1)
        factors[term < 0 :] *= 1 if is_open and term < 0 else _OTHERS
        spelled = [
            self._store.words.select(words[at : at + 1])[0]
            if at < len(words)
            else self._vocabulary.word(own)
            for at, own in zip(order[:1].tolist(), found[:1].tolist(), strict=True)
        ]
        return [
            Near(spelled[0], *pair) for pair in zip(found.tolist(), factors.tolist(), strict=True)
        ]

    def _open_terms(self, word: str) -> Counts:
        """Return the terms that start with a folded word. A Chinese character may be in a pair."""
        folded = terms.search_fold(word)
        found = near_strings(*self._terms, as_bytes(folded), 0, True)[0]
        if len(word) > 1 or word.isascii():
            return found
        pairs = np.flatnonzero(self._roles == PAIR)
        text, bounds = self._vocabulary.text, self._vocabulary.bounds
        code = as_bytes(folded)
        starts = (bounds[pairs] + 1, bounds[pairs + 1] - len(code))
        has = [
            (text.take(at[:, None] + np.arange(len(code)), mode="clip") == code).all(axis=1)
            for at in starts
        ]
        return pairs[has[0] | has[1]] if len(pairs) else found

    def _idf(self, found: Counts) -> np.ndarray:
        return np.asarray(np.log((len(self._store) + 1) / (self._frequencies[found] + 0.5)))

    @cached_property
    def _words(self) -> tuple[Bytes, Counts, int, Ids]:
        text, bounds, _ = self._store.words.parts
        return text, bounds, 1, sketch_strings(text, bounds, 1)

    @cached_property
    def _terms(self) -> tuple[Bytes, Counts, int, Ids]:
        text, bounds = read_only(self._vocabulary.text), read_only(self._vocabulary.bounds)
        return text, bounds, 0, sketch_strings(text, bounds, 0)
