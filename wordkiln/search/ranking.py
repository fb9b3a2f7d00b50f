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

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.search.dense import Space
from wordkiln.search.kernels.signals import BM25, WORDS
from wordkiln.search.models import Directions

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
    cosines, nearest = space.cosines(directions, proposed)
    highest = np.maximum(signals[BM25].max(axis=1, keepdims=True), 1e-30)
    first = np.where(proposed < 0, -np.inf, signals[WORDS] / highest + COSINE * cosines)
    scores = first + FEEDBACK * space.feedback(first, proposed, nearest)
    return Scored(scores, cosines, nearest)


class Blender:
    """Scores candidates by their words, by the encoder, and by any learned vectors."""

    def __init__(self, encoded: Space, learned: Space | None) -> None:
        self._encoded, self._learned = encoded, learned
        words = sum(each.words for each in encoded.segments.live)
        self._weight = WEIGHT * min(words / ENOUGH_TOKENS, 1) ** 0.25
        rows = np.array(_evenly(encoded.segments.live_rows, 2 * SAMPLED_DOCUMENTS), np.int32)
        # An empty document's cosine of 0 is far from the others', and would inflate the deviation.
        filled = rows[encoded.of_documents(rows.tolist()).any(axis=1)]
        self._sample = np.array(_evenly(filled.data, SAMPLED_DOCUMENTS) or [-1], np.int32)

    def score(
        self, encoded: Directions, learned: Floats | None, signals: Array, proposed: Ids
    ) -> Scored:
        highest = signals[BM25].max(axis=1, keepdims=True)
        weight = self._weight * np.minimum(highest, STRONG_MATCH)
        sample = np.tile(self._sample, (len(proposed), 1))
        usual = self._encoded.cosines(encoded.vectors, sample)[0]
        deviation = np.maximum(usual.std(axis=1, keepdims=True), MIN_DEVIATION)
        trust = encoded.coverage[:, None] ** 2
        total = np.maximum(trust + weight, 1e-30)
        encoder_weight, learned_weight = trust / deviation / total, weight / total

        cosines, parts = self._encoded.cosines(encoded.vectors, proposed)
        first = encoder_weight * (cosines - usual.mean(axis=1, keepdims=True))
        first += learned_weight * signals[WORDS] / np.maximum(highest, 1e-30)
        first[proposed < 0] = -np.inf
        feedback = np.zeros(first.shape)
        if self._learned and learned is not None:
            own, passages = self._learned.cosines(learned, proposed)
            first += learned_weight * own
            feedback += learned_weight * self._learned.feedback(first, proposed, passages)
        by_encoder = self._encoded.feedback(first, proposed, parts)
        return Scored(first + feedback + Z_FEEDBACK * encoder_weight * by_encoder, cosines, parts)


def _evenly(rows: Sequence[int], most: int) -> list[int]:
    size = min(len(rows), most)
    return [rows[at * len(rows) // size] for at in range(size)]
