"""A classifier with an encoder, which only the texts that its linear model doubts will reach.

Such a text's log-odds are the sum of three parts: a multiple of the linear model's scores, the
scores of a second linear model on the same features, and a linear function of the encoder's vector.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Final

import numpy as np

from wordkiln.classify.familiarity import FAMILIARITY, compared_rows, discount
from wordkiln.classify.linear import LinearScorer
from wordkiln.classify.scorer import to_probabilities
from wordkiln.classify.wording import words_of
from wordkiln.encoders.costs import encoding_time
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.jit.arrays import Array, Arrays, Floats
from wordkiln.text.streams import Text, as_block
from wordkiln.vectors.copies import under
from wordkiln.vectors.geometry import unit_rows

JOINT = "joint_"
"""The prefix of the arrays of the second linear model."""
ROW_VECTORS = "row_vectors"
"""The array of the encoder's vectors of the stored rows, in float16."""
INPUT_TYPE: Final = "query"
"""The prompt for rows and texts alike. The makers of E5 recommend this one for classifying."""

# An explanation encodes a text again for each word, so it reads only this much of the start.
_EXPLAINED_WORDS, _EXPLAINED_CHARS = 32, 256


def doubts(probabilities: Floats, multi_label: bool) -> Array:
    """Return the number of mistakes to expect in each text's answer."""
    if multi_label:
        return np.asarray(np.minimum(probabilities, 1 - probabilities).sum(axis=1))
    return np.asarray(1 - probabilities.max(axis=1))


class CascadeScorer:
    def __init__(self, linear: LinearScorer, encoder: Encoder, arrays: Arrays) -> None:
        self.multi_label = linear.multi_label
        self._linear, self._joint = linear, linear.with_weights(under(arrays, JOINT))
        self._encoder, self._encoder_weights = encoder, arrays["cascade_weights"]
        self._linear_weight, self._max_doubt = arrays["cascade"].tolist()
        self._blank_tokens = encoder.plan([""], INPUT_TYPE).known[0]
        self._familiarity, self._rows = arrays.get(JOINT + FAMILIARITY), arrays.get(ROW_VECTORS)
        self.cost = linear.cost._replace(
            item=2 * linear.cost.item, char=2 * linear.cost.char, light=False
        )

    @cached_property
    def _compared(self) -> Floats:
        assert self._rows is not None
        return self._rows[compared_rows(len(self._rows))].astype(np.float32)

    def vectors(self, texts: Sequence[Text]) -> Floats:
        return self._encoder.unit_vectors(_as_strings(texts), INPUT_TYPE)

    def encoding_time(self, texts: Sequence[Text], explain: bool) -> float:
        """Return the encoder's time if every text reaches it, as a caller could arrange."""
        strings = _as_strings(texts)
        time = encoding_time(self._encoder, strings)
        for text in strings if explain else ():
            variants = 1 + min(_EXPLAINED_WORDS, len(text) // 2 + 1)
            time += variants * encoding_time(self._encoder, [text[:_EXPLAINED_CHARS]])
        return time

    def probabilities(self, texts: Sequence[Text]) -> tuple[Floats, Array]:
        scores, probabilities, known, unsure = self._first_stage(texts)
        if len(unsure):
            some = [texts[row] for row in unsure.tolist()]
            encoded = self._encoder.encode(_as_strings(some), INPUT_TYPE)
            odds = self._linear_weight * scores[unsure] + self._joint.scores(some)[0]
            odds += (units := unit_rows(encoded.vectors)) @ self._encoder_weights
            measures = [odds.max(axis=1)]
            if self._familiarity is not None and self._rows is not None:
                measures.append((units @ self._compared.T).max(axis=1))
            found = to_probabilities(odds, self.multi_label)
            probabilities[unsure] = discount(found, measures, self._familiarity)
            known[unsure] |= encoded.known > self._blank_tokens
        return probabilities, known

    def word_weights(self, text: Text, labels: Sequence[int]) -> tuple[list[str], Array]:
        """Return the words' weights in the stage that answers the text.

        A word's part in the encoder's score is what that score loses when the word is omitted.
        """
        words, weights = self._linear.word_weights(text, labels)
        if not len(self._first_stage([text])[3]):
            return words, weights
        weights = self._linear_weight * weights + self._joint.word_weights(text, labels)[1]
        first = words_of(self._linear.pipeline, as_block([text]))[:_EXPLAINED_WORDS]
        ends = accumulate(map(len, first))
        first = [word for word, end in zip(first, ends, strict=True) if end <= _EXPLAINED_CHARS]
        distinct = [*dict.fromkeys(first)]
        variants = [
            " ".join(word for word in first if word != omitted) for omitted in [None, *distinct]
        ]
        scores = self._encoder.unit_vectors(variants, INPUT_TYPE) @ self._encoder_weights[:, labels]
        return words + distinct, np.concatenate([weights, scores[0] - scores[1:]])

    def _first_stage(self, texts: Sequence[Text]) -> tuple[Floats, Floats, Array, Array]:
        """Return the linear scores and probabilities, the known texts, and the unsure rows."""
        scores, probabilities, known = self._linear.first_stage(texts)
        is_unsure = ~known | (doubts(probabilities, self.multi_label) > self._max_doubt)
        return scores, probabilities, known, np.flatnonzero(is_unsure)


def _as_strings(texts: Sequence[Text]) -> list[str]:
    return [text if isinstance(text, str) else " ".join(text) for text in texts]
