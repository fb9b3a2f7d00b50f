"""Finding the documents that have a query's quoted phrases."""

import re
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.runtime.pacing import paced
from wordkiln.search.kernels.bm25 import best_documents
from wordkiln.search.kernels.matching import Words
from wordkiln.search.kernels.phrases import passages_with, raise_marks
from wordkiln.search.kernels.queries import Queries
from wordkiln.search.kernels.signals import BM25, word_scores

_QUOTED = re.compile(r'["“”„＂]([^"“”„＂]+)["“”＂]|「([^「」]+)」|«([^«»]+)»')
_CHINESE_WORD = re.compile(r"\s*([\u3400-\u9fff]{2,8})\s*")
_MOST_PHRASES, _MOST_TERMS = 8, 8
# A term that is this many times commoner than the rarest costs more to mark than it rules out.
_COMMONER = 50
_MANY, _TRIED = 200, 30
_ROWS_AT_ONCE = 4096


def quoted_in(text: str, is_hybrid: bool) -> list[str]:
    """Return a query's phrases. A quotation mark with no partner is only punctuation.

    To the hybrid mode, a query that could be one Chinese word is a phrase too.
    """
    if is_hybrid and (word := _CHINESE_WORD.fullmatch(text)):
        return [word[1]]
    return ["".join(groups) for groups in _QUOTED.findall(text)[:_MOST_PHRASES]]


def unquoted(text: str) -> str:
    """Return a query without its phrases' marks, which would else stick to its words."""
    return _QUOTED.sub(r" \1\2\3 ", text)


class PhraseFinder:
    """Finds a query's phrases, which it takes as runs of terms."""

    def __init__(self, postings: Any, words: Words, frequencies: Counts) -> None:
        self._postings, self._words, self._frequencies = postings, words, frequencies

    def passages(self, runs: list[Ids], rows: Array) -> Counts:
        """Return a passage of each document that has all of the runs, and -1 for the other rows."""
        found = np.where(rows < 0, -1, 0)
        for run in runs:
            left = np.flatnonzero(found >= 0)
            for some in paced(len(left), _ROWS_AT_ONCE):
                found[left[some]] = passages_with(
                    self._words, run, rows[left[some]].astype(np.int64)
                )
        return found

    def best(
        self, runs: list[Ids], query: Queries, k: int, allowed: Array | None
    ) -> tuple[Array, Array]:
        """Return the BM25 scores and the rows of a query's best k documents that have the runs."""
        mask = self._with_terms(np.concatenate(runs))
        mask = mask if allowed is None else mask & allowed
        rows = np.flatnonzero(mask)
        if len(rows) > _MANY * k:  # A phrase of common words is often among BM25's very best.
            [scores], [best] = best_documents(
                self._postings, query, _TRIED * k, mask.view(np.uint8)
            )
            if len(found := np.flatnonzero(self.passages(runs, best) >= 0)) >= k:
                return scores[found[:k]], best[found[:k]]
        rows = rows[self.passages(runs, rows) >= 0]
        listed, rare = rows[None].astype(np.int32), np.zeros(len(query[1]), bool)
        scores = word_scores(self._words, self._postings[4], query, rare, listed)[BM25, 0]
        order = np.argsort(-scores, kind="stable")[:k]
        return scores[order], rows[order]

    def _with_terms(self, terms: Ids) -> Array:
        """Return a mask of the documents that have some terms, and perhaps of a few more."""
        marks, frequency = np.zeros(len(self._postings[4]), np.uint8), self._frequencies.__getitem__
        rarest = sorted({*terms.tolist()}, key=frequency)[:_MOST_TERMS]
        rarest = [term for term in rarest if frequency(term) <= _COMMONER * frequency(rarest[0])]
        for level, term in enumerate(rarest):
            raise_marks(self._postings, term, level, marks)
        return np.asarray(marks == len(rarest))
