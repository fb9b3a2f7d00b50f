"""The hybrid score of an index that has an encoder.

    z      = (the encoder's cosine - mean) / deviation
    trust  = coverage²
    weight = WEIGHT × min(the highest BM25, STRONG_MATCH) × min(tokens / ENOUGH_TOKENS, 1)^¼
    first  = (trust × z + weight × (words + the learned cosine)) / (trust + weight)
    score  = first + (trust × FEEDBACK × z feedback + weight × learned feedback) / (trust + weight)

The mean and the deviation are those of the query's cosines with a sample of the documents, which
puts every encoder on one scale. Coverage is the share of the query's subword tokens that the
encoder knows. `words` and feedback are as in `kernels.fusion`; z feedback is over the deviation.

BM25 is a sum of log odds, so its highest score says how much the words prove: a match of several
rare words can overrule the encoder, and a match of common ones cannot. In a small collection, idf
and learned vectors rest on little evidence, and count for less. docs/search.md says how the numbers
were chosen.
"""

from typing import Any

import numpy as np

from wordkiln.jit.arrays import Array, Floats, Ids
from wordkiln.search.dense import Directions, Found, PartVectors, Space
from wordkiln.search.kernels.bm25 import Queries
from wordkiln.search.kernels.matching import Words
from wordkiln.search.kernels.signals import (
    best_passages,
    feedback_cosines,
    nearest_cosines,
    word_scores,
)

WEIGHT, STRONG_MATCH, ENOUGH_TOKENS, FEEDBACK = 0.28, 10, 100_000, 0.2
SAMPLED_DOCUMENTS = 256
# Cosines that spread less than this differ by rounding, as in a collection of one document.
MIN_DEVIATION = 0.01


class Blender:
    """Scores candidates by their words, by the encoder, and by any learned vectors."""

    def __init__(
        self, postings: Any, words: Words, encoded: PartVectors, learned: Space | None
    ) -> None:
        self._postings, self._words = postings, words
        self._encoded, self._learned = encoded, learned
        tokens, _, passages, _ = words
        self._weight = WEIGHT * min((len(tokens) - passages[-1]) / ENOUGH_TOKENS, 1) ** 0.25
        # An empty document's cosine of 0 is far from the others', and would inflate the deviation.
        lengths = encoded.vectors[1][encoded.bounds[:-1]]
        filled = np.flatnonzero(lengths >= min(lengths.max(), 0.5))
        size = min(len(filled), SAMPLED_DOCUMENTS)
        self._sample = filled[np.arange(size) * len(filled) // size].astype(np.int32)

    def best(
        self, queries: Queries, encoded: Directions, learned: Floats | None, proposed: Ids, k: int
    ) -> Found:
        """Return the k best of each query's candidates, which are distinct rising rows or -1."""
        words, bm25 = word_scores(self._postings, self._words, queries, proposed)
        highest = bm25.max(axis=1, keepdims=True)
        weight = self._weight * np.minimum(highest, STRONG_MATCH)
        sample = np.tile(self._sample, (len(proposed), 1))
        usual = _cosines(self._encoded, encoded.vectors, sample)[0]
        deviation = np.maximum(usual.std(axis=1, keepdims=True), MIN_DEVIATION)
        trust = encoded.coverage[:, None] ** 2
        total = np.maximum(trust + weight, 1e-30)
        encoder_weight, learned_weight = trust / deviation / total, weight / total
        word_weight = learned_weight / np.maximum(highest, 1e-30)

        cosines, parts = _cosines(self._encoded, encoded.vectors, proposed)
        first = encoder_weight * (cosines - usual.mean(axis=1, keepdims=True)) + word_weight * words
        first[proposed < 0] = -np.inf
        feedback = np.zeros(first.shape)
        if self._learned and learned is not None:
            cosines, passages = _cosines(self._learned, learned, proposed)
            first += learned_weight * cosines
            feedback += learned_weight * feedback_cosines(self._learned.vectors, first, passages)
        feedback += (
            FEEDBACK * encoder_weight * feedback_cosines(self._encoded.vectors, first, parts)
        )

        scores = (first + feedback).astype(np.float32)
        order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        rows = np.take_along_axis(proposed, order, axis=1)
        index = self._postings, self._words, self._encoded.vectors, self._encoded.starts
        weights = np.hstack([encoder_weight, word_weight])
        shown = best_passages(*index, queries, encoded.vectors, weights, rows)
        return np.take_along_axis(scores, order, axis=1), rows, shown


def _cosines(space: Space, directions: Floats, rows: Ids) -> tuple[Array, Array]:
    return nearest_cosines(space.vectors, space.bounds, directions, rows)
