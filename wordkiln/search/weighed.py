"""Queries whose terms have been weighted, and the scores that documents' words give them."""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Floats, Ids
from wordkiln.search.kernels.bm25 import add_best_documents, sort_best
from wordkiln.search.kernels.queries import Queries
from wordkiln.search.kernels.signals import word_scores
from wordkiln.search.segments import Segments, View


class Weighed(NamedTuple):
    """The columns of `kernels.queries.Queries`, with a row of `terms` for each segment."""

    bounds: Counts
    terms: Ids
    weights: Floats
    strengths: Floats
    shares: Floats
    previous: Ids
    roles: Bytes
    frequencies: Counts

    def of(self, view: View) -> Queries:
        return self[0], self[1][view.number], *self[2:7]

    def only(self, query: int) -> "Weighed":
        return self._replace(bounds=self.bounds[query : query + 2])

    def best(self, segments: Segments, k: int, allowed: Array | None) -> tuple[Floats, Ids]:
        """Return each query's best k scores and rows by BM25, padded with rows of -1."""
        scores = np.zeros((len(self.bounds) - 1, k), np.float32)
        rows = np.full(scores.shape, -1, np.int32)
        for view in segments.views:
            # A first guess at the threshold allows for deletions, but not for a filter.
            guess = 0 if view.number or allowed is not None else k if view.alive is None else 2 * k
            own = view.segment.postings, view.norms, view.first, view.mask(allowed)
            add_best_documents(*own, self.of(view), guess, scores, rows)
        sort_best(scores, rows)
        return scores, rows

    def signals(self, segments: Segments, rare: Array, proposed: Ids) -> Array:
        """Return the signals of `kernels.signals` for each candidate."""
        signals = np.zeros((4, *proposed.shape))
        for view in segments.views:
            word_scores(view.words, view.norms, self.of(view), rare, proposed, signals)
        return signals
