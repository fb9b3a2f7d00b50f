"""The results of queries on word vectors."""

from typing import NamedTuple

from wordkiln.jit.arrays import Floats
from wordkiln.vectors.results import Source

__all__ = ["Neighbor", "NextWord", "OddOneOut", "Point", "WordVector"]


class WordVector(NamedTuple):
    word: str
    key: str | None
    """The vocabulary entry that matched `word`."""
    vector: Floats | None
    source: Source


class WordVectors(NamedTuple):
    dim: int
    data: list[WordVector]


class OddOneOut(NamedTuple):
    word: str
    scores: list[float | None]
    """Each word's cosine with the mean of all the words, in the order given."""


class Neighbor(NamedTuple):
    word: str
    score: float


class Point(NamedTuple):
    word: str
    coordinates: list[float] | None


class NextWord(NamedTuple):
    word: str
    probability: float
