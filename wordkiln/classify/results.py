"""The results of queries on a classifier."""

from typing import Any, NamedTuple

__all__ = ["ExplainedPrediction", "Label", "NothingKnown", "Prediction", "WordWeight"]


class Prediction(NamedTuple):
    label: str
    probability: float


class WordWeight(NamedTuple):
    word: str
    weight: float
    """What the word added to the label's score."""


class ExplainedPrediction(NamedTuple):
    label: str
    probability: float
    words: list[WordWeight]
    """The words that added most to the label's score, strongest first."""


class NothingKnown(list[Any]):
    """The empty answer for a text in which the model knows no feature."""

    def __repr__(self) -> str:
        return "NothingKnown()"


class Label(NamedTuple):
    """A label, with its scores on the held-out rows. A score that is undefined is empty."""

    label: str
    count: int  # type: ignore[assignment]
    """The number of training rows that have the label."""
    precision: float | None
    recall: float | None
    f1: float | None
