"""What a classifier answers."""

from typing import Any, NamedTuple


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
    """Those that counted most for the label, from the first."""


class NothingKnown(list[Any]):
    """The empty answer for a text in which the model knows no feature."""

    def __repr__(self) -> str:
        return "NothingKnown()"


class Label(NamedTuple):
    """The figures are from held-out rows, and are None where those could not give one."""

    label: str
    count: int  # type: ignore[assignment]
    precision: float | None
    recall: float | None
    f1: float | None
