"""What every sort of classifier does, and the functions from scores to probabilities."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from wordkiln.arrays import Array, Floats

# Part of the stored format.
_BEND, _KNEE = 0.7, 0.4


class Scorer(Protocol):
    """Threads may share one."""

    multi_label: bool
    """Whether each label has a probability of its own. Otherwise they add up to 1."""

    def probabilities(self, texts: Sequence[str]) -> tuple[Floats, Array]:
        """A row for each text, and whether anything in that text is known."""

    def word_weights(self, text: str, labels: Sequence[int]) -> tuple[list[str], Array]:
        """The text's words, which may repeat, and a row of what each adds to these labels."""


class Calibration(NamedTuple):
    """A label's log-odds are `slope * bend(score)` and its shift."""

    slope: float
    shifts: Floats
    multi_label: bool

    def probabilities(self, bent: Floats) -> Floats:
        return (sigmoid if self.multi_label else softmax)(self.slope * bent + self.shifts)


def bend(scores: Floats) -> Floats:
    """Make a support vector machine's scores proportional to log-odds, in place.

    Below the knee this is s - 0.7 s², and above it a straight line. Such a machine leaves the
    labels that it rules out near -1, so there a small difference means much.
    """
    below = np.minimum(scores, np.float32(_KNEE))
    scores *= np.float32(1 - 2 * _BEND * _KNEE)
    scores += below * (np.float32(2 * _BEND * _KNEE) - np.float32(_BEND) * below)
    return scores


def softmax(scores: Array) -> Array:
    """Of each row, in place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def sigmoid(scores: Array) -> Array:
    probabilities: Array = 1 / (1 + np.exp(np.minimum(-scores, 80)))
    return probabilities
