"""The `Scorer` protocol, and the functions from scores to probabilities."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from wordkiln.core.queries.cost import Cost
from wordkiln.jit.arrays import Array, Floats
from wordkiln.text.streams import Text

# Part of the stored format.
_KNEE = 0.4


class Scorer(Protocol):
    """The part of a classifier that computes probabilities. Threads may share one."""

    multi_label: bool
    """Whether each label has a probability of its own. Otherwise they add up to 1."""
    cost: Cost
    """The cost estimate for what this scorer does beyond tokenising and scoring labels."""

    def probabilities(self, texts: Sequence[Text]) -> tuple[Floats, Array]:
        """Return a row for each text, and whether anything in that text is known."""

    def word_weights(self, text: Text, labels: Sequence[int]) -> tuple[list[str], Array]:
        """Return the text's words, which may repeat, and a row of what each adds to these
        labels."""


class Calibration(NamedTuple):
    """A label's log-odds are `slope * bend(score, curvature)` plus its shift."""

    slope: float
    curvature: float
    shifts: Floats
    multi_label: bool

    def odds(self, scores: Floats) -> Floats:
        odds = bend(scores, self.curvature, self.slope)
        odds += self.shifts
        return odds

    def probabilities(self, scores: Floats) -> Floats:
        return to_probabilities(self.odds(scores), self.multi_label)


def to_probabilities(odds: Floats, multi_label: bool) -> Floats:
    """Return the probabilities for rows of log-odds, which may be overwritten."""
    return sigmoid(odds) if multi_label else softmax(odds)


def bend(scores: Floats, curvature: float, slope: float = 1) -> Floats:
    """Return `slope` times s - curvature s² below the knee, and a straight line above it.

    A support vector machine leaves the labels that it rules out near -1, so there a small
    difference in score means a large one in log-odds.
    """
    if not curvature:
        return slope * scores
    below = np.minimum(scores, _KNEE)
    bent: Array = below * (-slope * curvature)
    bent += 2 * slope * curvature * _KNEE
    bent *= below
    bent += np.multiply(scores, slope * (1 - 2 * curvature * _KNEE), out=below)
    return bent


def softmax(scores: Array) -> Array:
    """Return the softmax of each row, computed in place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def sigmoid(scores: Array) -> Array:
    probabilities: Array = 1 / (1 + np.exp(np.minimum(-scores, 80)))
    return probabilities
