"""The linear classifier: a label's score is linear in a text's terms and in its vector."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from wordkiln.classify.familiarity import FAMILIARITY, discount
from wordkiln.classify.features import Features
from wordkiln.classify.kernels.label_scores import Sparse, add_scores
from wordkiln.classify.kernels.sketches import sketch_rows
from wordkiln.classify.scorer import Calibration
from wordkiln.classify.wording import shown_words
from wordkiln.core.queries.cost import Cost
from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Array, Arrays, Floats
from wordkiln.runtime.pacing import pause
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, Text, as_block
from wordkiln.vectors.copies import open_copy
from wordkiln.vectors.geometry import unit_rows

VECTORS = "vectors_"
"""The prefix of the arrays of the encoder's copy."""

# Explaining a text makes a score for each of its terms and each label, this many at a time.
_SCORES_AT_ONCE = 1 << 22


class LinearScorer:
    def __init__(self, text: TextSpec, arrays: Arrays) -> None:
        self.pipeline = TextPipeline.from_arrays(text, arrays)
        self.features = Features.from_arrays(arrays)
        self.multi_label = bool(arrays["multi_label"][0])
        self.encoder = open_copy(arrays, VECTORS) if "dense_weights" in arrays else None
        self._set_weights(arrays)
        (slope, curvature), shifts = arrays["calibration"].tolist(), arrays["calibration_shifts"]
        self.calibration = Calibration(slope, curvature, shifts, self.multi_label)
        self._familiarity, sizes = arrays.get(FAMILIARITY), self.features.sizes
        held = sizes.word_ngrams / 2 + (sizes.max_n and sizes.max_n - sizes.min_n + 1)
        self.cost = (self.encoder.cost if self.encoder else Cost(light=True))._replace(held=held)

    def with_weights(self, arrays: Arrays) -> Self:
        """Return a scorer that has the same features and other weights."""
        other = copy(self)
        other._set_weights(arrays)
        return other

    def _set_weights(self, arrays: Arrays) -> None:
        self._weights = arrays["weight_bounds"], arrays["weight_labels"], arrays["weight_values"]
        self._dense_weights = arrays.get("dense_weights", np.empty((0, 0), np.float32))
        self._biases = arrays["biases"]

    def probabilities(self, texts: Sequence[Text]) -> tuple[Floats, Array]:
        return self.first_stage(texts)[1:]

    def first_stage(self, texts: Sequence[Text]) -> tuple[Floats, Floats, Array]:
        """Return the texts' scores and probabilities, and which of them are known."""
        scores, known, shares = self.scores(texts)
        probabilities = self.calibration.probabilities(scores)
        discount(probabilities, [scores.max(axis=1), shares], self._familiarity)
        return scores, probabilities, known

    def vectors(self, texts: Sequence[Text]) -> Floats:
        """Return vectors by which texts that have the same terms, or the same subject, are near."""
        rows = self.features.encode(Spans.of(self.pipeline.stream(as_block(texts)))).rows
        sketches = unit_rows(sketch_rows(rows, len(self.features.idf)))
        if not self.encoder:
            return sketches
        return np.hstack([self.encoder.encode(texts, "query").vectors, sketches / 2])

    def scores(self, texts: Sequence[Text]) -> tuple[Floats, Array, Floats]:
        """Return each text's raw scores, whether it has a known feature, and the share known."""
        encoded = self.features.encode(Spans.of(self.pipeline.stream(as_block(texts))))
        scores = np.tile(self._biases, (len(texts), 1))
        known, shares = self._add(scores, encoded.rows, encoded.new)
        if self.encoder:
            pooled = self.encoder.encode(texts, "query")
            scores += pooled.vectors @ self._dense_weights
            known |= pooled.known > 0
        return scores, known, shares

    def word_weights(self, text: Text, labels: Sequence[int]) -> tuple[list[str], Array]:
        """Return each word's weights. A term's score is shared equally among its tokens."""
        block = as_block([text])
        ids, rows, new = self.features.encode(Spans.of(self.pipeline.stream(block)))
        size = len(ids) - 1
        terms = [ids[:size] + self.features.sizes.ngrams]
        places = [np.arange(size)]
        for length, ngrams in enumerate(self.features.ngrams(ids) if size else (), 2):
            for back in range(length):
                ends = np.flatnonzero(ngrams[back : back + size] >= 0)
                terms.append(ngrams[back + ends])
                places.append(ends)
        order = np.argsort(rows[1])
        entries = order[np.searchsorted(rows[1], np.concatenate(terms), sorter=order)]
        shares = self._term_scores(rows, new, labels)[entries] / np.bincount(entries)[entries, None]
        weights = np.zeros((size, len(labels)))
        np.add.at(weights, np.concatenate(places), shares)
        words, weights = shown_words(self.pipeline, block, weights)
        if self.encoder:
            more_words, shares = self.encoder.word_shares(text)
            more = shares @ self._dense_weights[:, labels]
            return words + more_words, np.concatenate([weights, more])
        return words, weights

    def _add(self, scores: Floats, rows: Sparse, new: Sparse) -> tuple[Array, Floats]:
        return add_scores(scores, rows, new, self._weights, len(self.features.idf))

    def _term_scores(self, rows: Sparse, new: Sparse, labels: Sequence[int]) -> Floats:
        """Return each term of one text, scored as if it were a text."""
        _, terms, values = rows
        step = max(1, _SCORES_AT_ONCE // len(self._biases))
        chosen = np.empty((len(terms), len(labels)), np.float32)
        for start in range(0, len(terms), step):
            pause()
            bounds = np.arange(start, min(start + step, len(terms)) + 1)
            scores = np.zeros((len(bounds) - 1, len(self._biases)), np.float32)
            self._add(scores, (bounds, terms, values), new)
            chosen[start : start + step] = scores[:, labels]
        return chosen
