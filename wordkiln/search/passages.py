"""Choosing the passage that a hit shows, and giving several passages of one document as hits.

A document's best passage has the document's score. Another has that score, lowered by the share of
the best one's strength that it lacks. A passage's strength is its BM25 score over the highest, with
the proximity terms of `kernels.signals`, plus `COSINE` times its cosine.
"""

from dataclasses import dataclass

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.search.dense import Found, PartVectors, Space
from wordkiln.search.kernels.matching import Words
from wordkiln.search.kernels.queries import Queries
from wordkiln.search.kernels.signals import nearest_cosines, passage_word_scores
from wordkiln.search.ranking import COSINE
from wordkiln.search.results import Mode

# A passage with none of the query's words is a hit only if it is this near, beside the nearest.
_NEAR = 0.8
# A pretrained encoder's cosine counts this many times, in place of `COSINE`.
_ENCODER = 3


@dataclass(frozen=True)
class PassageRanker:
    words: Words
    queries: Queries
    directions: tuple[Space, Floats] | None
    mode: Mode

    def choose(self, rows: Ids, shown: Counts) -> None:
        """Show each hit's strongest passage."""
        firsts, ends = self.words[2][rows], self.words[2][rows + 1]
        for query, at in zip(*np.nonzero((rows >= 0) & (ends - firsts > 1)), strict=True):
            passages = np.arange(firsts[query, at], ends[query, at])
            shown[query, at] = passages[self._strengths(int(query), passages)[0].argmax()]

    def expand(self, hits: Found, own: list[int], most: int, k: int) -> Found:
        """Return the k best passages of the hits' documents, with at most `most` from each.

        In place of a row, each has its document's place among the hits. `own` has a row for each
        query that is no hit for it, or -1.
        """
        shape = len(own), min(k, hits[1].shape[1] * most)
        scores, rows = np.zeros(shape, np.float32), np.full(shape, -1, np.int32)
        shown = np.zeros(shape, np.int64)
        for query, columns in enumerate(zip(*hits, strict=True)):
            found = [
                (score, place, passage)
                for place, (best_score, row, best) in enumerate(
                    zip(*map(list, columns), strict=True)
                )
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
        strengths, words, cosines = self._strengths(query, passages)
        if self.mode == "dense":
            scores, matches = np.minimum(cosines, score), passages != best
        else:
            shares = np.clip(strengths / max(strengths.max(), 1e-30), 0, 1)
            scores = score - abs(score) * (1 - shares)
            matches = ((words > 0) | (cosines > _NEAR * abs(cosines.max()))) & (passages != best)
        order = np.flatnonzero(matches)[np.argsort(-scores[matches], kind="stable")]
        return [(score, best), *zip(scores[order].tolist(), passages[order].tolist(), strict=True)]

    def _strengths(self, query: int, passages: Counts) -> tuple[Array, Array, Array]:
        """Return some passages' strengths, and the word scores and the cosines that make them."""
        words = passage_word_scores(self.words, self.queries, query, passages)
        cosines, listed = np.zeros(len(passages)), passages[None].astype(np.int32)
        if self.directions:
            space, direction = self.directions[0], self.directions[1][query : query + 1]
            cosines = nearest_cosines(space.vectors, space.starts, direction, listed)[0][0]
        weight = (
            _ENCODER if self.directions and isinstance(self.directions[0], PartVectors) else COSINE
        )
        return words / (words.max() or 1) + weight * cosines, words, cosines
