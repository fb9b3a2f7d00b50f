"""Giving several passages of one document as hits.

A document's best passage has the document's score. Another has that score, lowered by the share of
the best one's strength that it lacks. A passage's strength is its BM25 score over the highest, with
the proximity terms of `kernels.fusion`, plus `COSINE` times its cosine.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats
from wordkiln.search.dense import Found, Space
from wordkiln.search.kernels.bm25 import Queries
from wordkiln.search.kernels.fusion import COSINE
from wordkiln.search.kernels.matching import Words
from wordkiln.search.kernels.signals import nearest_cosines, passage_word_scores
from wordkiln.search.results import Mode

# A passage with none of the query's words is a hit only if it is this near, beside the nearest.
_NEAR = 0.8


@dataclass(frozen=True)
class PassageRanker:
    postings: Any
    words: Words
    queries: Queries
    directions: tuple[Space, Floats] | None
    mode: Mode

    def expand(self, hits: Found, own: list[int], most: int, k: int) -> Found:
        """Return the k best passages of the hits' documents, with at most `most` from each.

        `own` has a row for each query that is no hit for it, or -1.
        """
        shape = len(own), min(k, hits[1].shape[1] * most)
        scores, rows = np.zeros(shape, np.float32), np.full(shape, -1, np.int32)
        shown = np.zeros(shape, np.int64)
        for query, columns in enumerate(zip(*hits, strict=True)):
            found = [
                (score, row, passage)
                for best_score, row, best in zip(*(each.tolist() for each in columns), strict=True)
                if row not in (-1, own[query])
                for score, passage in self._best_of(query, row, best, best_score)[:most]
            ]
            for at, hit in enumerate(sorted(found, key=lambda hit: -hit[0])[:k]):
                scores[query, at], rows[query, at], shown[query, at] = hit
        return scores, rows, shown

    def _best_of(self, query: int, row: int, best: int, score: float) -> list[tuple[float, int]]:
        """Return the scores of a document's passages that match, starting with `best`."""
        passages = np.arange(*self.words[2][row : row + 2])
        if len(passages) == 1:
            return [(score, best)]
        cosines = self._cosines(query, passages)
        if self.mode == "dense":
            scores, matches = np.minimum(cosines, score), passages != best
        else:
            words = passage_word_scores(self.postings, self.words, self.queries, query, passages)
            strengths = words / (words.max() or 1) + COSINE * cosines
            shares = np.clip(strengths / max(strengths.max(), 1e-30), 0, 1)
            scores = score - abs(score) * (1 - shares)
            matches = ((words > 0) | (cosines > _NEAR * abs(cosines.max()))) & (passages != best)
        order = np.flatnonzero(matches)[np.argsort(-scores[matches], kind="stable")]
        return [(score, best), *zip(scores[order].tolist(), passages[order].tolist(), strict=True)]

    def _cosines(self, query: int, passages: Counts) -> Array:
        if not self.directions:
            return np.zeros(len(passages))
        (space, directions), listed = self.directions, passages[None].astype(np.int32)
        found = nearest_cosines(space.vectors, space.starts, directions[query : query + 1], listed)
        return np.asarray(found[0][0])
