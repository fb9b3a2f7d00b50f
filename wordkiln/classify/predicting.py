"""Turning a classifier's probabilities into predictions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from wordkiln.classify.kernels.label_scores import best_labels
from wordkiln.classify.results import ExplainedPrediction, NothingKnown, Prediction
from wordkiln.classify.scorer import Scorer
from wordkiln.classify.wording import strongest_words
from wordkiln.jit.arrays import Array, Floats
from wordkiln.text.streams import Text

# The working arrays for this many short texts stay in the cache.
_TEXTS_AT_ONCE = 1024
_CHARS_AT_ONCE = 1 << 18
# For more labels than this, sorting a row is quicker than inserting into it.
_LONGEST_INSERTED = 32


def score_in_parts(scorer: Scorer, texts: Sequence[Text]) -> Iterator[tuple[slice, Floats, Array]]:
    """Yield batches of the texts: their slice, their probabilities, and which are known."""
    start = 0
    while some := texts[start : start + _TEXTS_AT_ONCE]:
        while len(some) > 1 and sum(map(len, some)) > _CHARS_AT_ONCE:
            some = some[: len(some) // 2]
        yield slice(start, start + len(some)), *scorer.probabilities(some)
        start += len(some)


def classify(
    scorer: Scorer, names: Array, texts: Sequence[Text], k: int, threshold: float, explain: bool
) -> list[list[Any]]:
    """Return each text's predictions. `names` is an object array of the labels."""
    answers: list[list[Any]] = []
    for part, probabilities, known in score_in_parts(scorer, texts):
        best = _best(probabilities, min(k, len(names)))
        chances = np.take_along_axis(probabilities, best, axis=1).astype(np.float64)
        kept = (chances >= threshold) & known[:, None]
        pairs = zip(names[best[kept]].tolist(), chances[kept].tolist(), strict=True)
        # A named tuple's own constructor is written in Python, and would cost more than scoring.
        flat: list[Any] = list(map(tuple.__new__, repeat(Prediction), pairs))
        if k == 1 and len(flat) == len(kept):
            found = [[prediction] for prediction in flat]
        else:
            ends = [0, *np.cumsum(kept.sum(axis=1)).tolist()]
            found = [flat[start:end] for start, end in pairwise(ends)]
        for row in np.flatnonzero(~known).tolist():
            found[row] = NothingKnown()
        for row, text in enumerate(texts[part] if explain else ()):
            if found[row]:
                found[row] = _explained(scorer, text, found[row], best[row, kept[row]].tolist())
        answers += found
    return answers


def _best(probabilities: Floats, k: int) -> Array:
    if k <= _LONGEST_INSERTED:
        return best_labels(probabilities, k)
    return np.argsort(probabilities, axis=1, kind="stable")[:, ::-1][:, :k]


def _explained(
    scorer: Scorer, text: Text, predictions: list[Prediction], labels: list[int]
) -> list[ExplainedPrediction]:
    reasons = strongest_words(*scorer.word_weights(text, labels))
    return [
        ExplainedPrediction(*prediction, words)
        for prediction, words in zip(predictions, reasons, strict=True)
    ]
