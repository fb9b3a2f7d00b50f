"""Choosing the passage that a hit shows, and giving several passages of one document as hits.

A document's best passage has the document's score. Another has that score, lowered by the share of
the best one's strength that it lacks. A passage's strength is its BM25 score over the highest, with
the proximity terms of `kernels.signals`, plus `COSINE` times its cosine.
"""

from dataclasses import dataclass

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.search.dense import Found, Space
from wordkiln.search.kernels.cosines import nearest_cosines
from wordkiln.search.kernels.signals import passage_word_scores
from wordkiln.search.models import Pretrained
from wordkiln.search.ranking import COSINE
from wordkiln.search.results import Mode
from wordkiln.search.segments import Segments, View
from wordkiln.search.weighed import Weighed

# A passage with none of the query's words is a hit only if it is this near, beside the nearest.
_NEAR = 0.8
# A pretrained encoder's cosine counts this many times, in place of `COSINE`.
_ENCODER = 3


@dataclass(frozen=True)
class PassageRanker:
    segments: Segments
    queries: Weighed
    directions: tuple[Space, Floats] | None
    mode: Mode

    def choose(self, rows: Ids, shown: Counts) -> None:
        """Show each hit's strongest passage."""
        for query, at in np.argwhere(rows >= 0).tolist():
            view, passages = self._passages(rows[query, at])
            if len(passages) > 1:
                shown[query, at] = passages[self._strengths(query, view, passages)[0].argmax()]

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
        view, passages = self._passages(row)
        if len(passages) == 1:
            return [(score, best)]
        strengths, words, cosines = self._strengths(query, view, passages)
        if self.mode == "dense":
            scores, matches = np.minimum(cosines, score), passages != best
        else:
            shares = np.clip(strengths / max(strengths.max(), 1e-30), 0, 1)
            scores = score - abs(score) * (1 - shares)
            matches = ((words > 0) | (cosines > _NEAR * abs(cosines.max()))) & (passages != best)
        order = np.flatnonzero(matches)[np.argsort(-scores[matches], kind="stable")]
        return [(score, best), *zip(scores[order].tolist(), passages[order].tolist(), strict=True)]

    def _passages(self, row: int) -> tuple[View, Counts]:
        view = next(view for view in self.segments.views if row < view.end)
        return view, np.arange(*view.segment.store.passages[row - view.first :][:2])

    def _strengths(self, query: int, view: View, passages: Counts) -> tuple[Array, Array, Array]:
        """Return some passages' strengths, and the word scores and the cosines that make them."""
        words = passage_word_scores(view.words, self.queries.of(view), query, passages)
        cosines, listed, weight = np.zeros((1, len(passages))), passages[None], COSINE
        if self.directions:
            space, direction = self.directions[0], self.directions[1][query : query + 1]
            table, rows = space.tables[view.number], listed.astype(np.int32)
            nearest_cosines(table.vectors, table.starts, 0, direction, rows, cosines, listed.copy())
            weight = _ENCODER if isinstance(space.model, Pretrained) else COSINE
        return words / (words.max() or 1) + weight * cosines[0], words, cosines[0]
