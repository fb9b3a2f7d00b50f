"""The hybrid score of the documents that BM25 or the vectors have proposed.

With learned vectors alone, where `words` is that of `kernels.signals` over the highest BM25:

    first = words + COSINE × cos(query, document)
    score = first + FEEDBACK × sum over documents e of softmax(first / FOCUS)[e] × cos(e, document)

The last term adapts itself to each query. Where one document is far ahead, the softmax is all that
document, and nothing is closer to it than itself: it stays first. Where many are level, the term
favours what the leaders have in common. With a pretrained encoder:

    z      = (the encoder's cosine - mean) / deviation
    trust  = coverage²
    weight = WEIGHT × min(the highest BM25, STRONG_MATCH) × min(tokens / ENOUGH_TOKENS, 1)^¼
    first  = (trust × z + weight × (words + the learned cosine)) / (trust + weight)
    score  = first + (Z_FEEDBACK × trust × z feedback + weight × word feedback) / (trust + weight)

The mean and the deviation are those of the query's cosines with a sample of the documents, which
puts every encoder on one scale. Coverage is the share of the query's subword tokens that the
encoder knows. BM25 is a sum of log odds, so its highest score says how much the words prove: a
match of several rare words can overrule the encoder, and a match of common ones cannot. In a small
collection, idf and learned vectors rest on little evidence, and count for less.

A document's vector is that of its passage nearest to the query. docs/search.md says how the numbers
were chosen.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.search.dense import Directions, PartVectors, Space
from wordkiln.search.kernels.signals import BM25, WORDS, feedback_cosines, nearest_cosines

COSINE, FEEDBACK = 0.6, 1.4
WEIGHT, STRONG_MATCH, ENOUGH_TOKENS, Z_FEEDBACK = 0.28, 10, 100_000, 0.2
SAMPLED_DOCUMENTS = 256
# Cosines that spread less than this differ by rounding, as in a collection of one document.
MIN_DEVIATION = 0.01


class Scored(NamedTuple):
    """For each query and candidate: its score or -inf, its cosine, and its nearest row."""

    scores: Array
    cosines: Array
    nearest: Counts


def with_learned(space: Space, directions: Floats, signals: Array, proposed: Ids) -> Scored:
    cosines, nearest = _cosines(space, directions, proposed)
    highest = np.maximum(signals[BM25].max(axis=1, keepdims=True), 1e-30)
    first = np.where(proposed < 0, -np.inf, signals[WORDS] / highest + COSINE * cosines)
    scores = first + FEEDBACK * feedback_cosines(space.vectors, first, nearest)
    return Scored(scores, cosines, nearest)


class Blender:
    """Scores candidates by their words, by the encoder, and by any learned vectors."""

    def __init__(self, encoded: PartVectors, learned: Space | None, tokens: int) -> None:
        self._encoded, self._learned = encoded, learned
        self._weight = WEIGHT * min(tokens / ENOUGH_TOKENS, 1) ** 0.25
        # An empty document's cosine of 0 is far from the others', and would inflate the deviation.
        lengths = encoded.vectors[1][encoded.bounds[:-1]]
        filled = np.flatnonzero(lengths >= min(lengths.max(), 0.5))
        size = min(len(filled), SAMPLED_DOCUMENTS)
        self._sample = filled[np.arange(size) * len(filled) // size].astype(np.int32)

    def score(
        self, encoded: Directions, learned: Floats | None, signals: Array, proposed: Ids
    ) -> Scored:
        highest = signals[BM25].max(axis=1, keepdims=True)
        weight = self._weight * np.minimum(highest, STRONG_MATCH)
        sample = np.tile(self._sample, (len(proposed), 1))
        usual = _cosines(self._encoded, encoded.vectors, sample)[0]
        deviation = np.maximum(usual.std(axis=1, keepdims=True), MIN_DEVIATION)
        trust = encoded.coverage[:, None] ** 2
        total = np.maximum(trust + weight, 1e-30)
        encoder_weight, learned_weight = trust / deviation / total, weight / total

        cosines, parts = _cosines(self._encoded, encoded.vectors, proposed)
        first = encoder_weight * (cosines - usual.mean(axis=1, keepdims=True))
        first += learned_weight * signals[WORDS] / np.maximum(highest, 1e-30)
        first[proposed < 0] = -np.inf
        feedback = np.zeros(first.shape)
        if self._learned and learned is not None:
            own, passages = _cosines(self._learned, learned, proposed)
            first += learned_weight * own
            feedback += learned_weight * feedback_cosines(self._learned.vectors, first, passages)
        by_encoder = feedback_cosines(self._encoded.vectors, first, parts)
        return Scored(first + feedback + Z_FEEDBACK * encoder_weight * by_encoder, cosines, parts)


def _cosines(space: Space, directions: Floats, rows: Ids) -> tuple[Array, Array]:
    return nearest_cosines(space.vectors, space.bounds, directions, rows)
