"""The results of queries on a classifier."""

from typing import Any, NamedTuple

__all__ = ["ExplainedPrediction", "Label", "MapPoint", "NothingKnown", "Prediction", "Suspect"]
__all__ += ["SuspectPage", "WordWeight"]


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
    keywords: list[str]
    """The words that set its rows apart, strongest first."""
    examples: list[str]
    """Some of its typical rows. Over HTTP they need the admin key."""


class Suspect(NamedTuple):
    """A row whose label may be wrong."""

    file: str
    row: int
    """Its row in a spreadsheet, or else its line or its record, from 1."""
    id: str | None
    labels: list[str]
    predicted: str
    probability: float
    text: str | None


class SuspectPage(NamedTuple):
    total: int
    data: list[Suspect]


class MapPoint(NamedTuple):
    x: float
    y: float
    label: str | None
    """Empty if the text fits no topic."""
    text: str | None
    """Over HTTP it needs the admin key."""
