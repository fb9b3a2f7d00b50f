"""The options and results of the queries that several kinds answer with vectors."""

from typing import Literal, NamedTuple

from wordkiln.jit.arrays import Floats

__all__ = ["Ranked", "TextVector"]

Metric = Literal["cosine", "euclidean"]
Pooling = Literal["mean", "idf", "sif", "tfidf"]
Ranking = Literal["bm25", "tfidf"]
Source = Literal["vocabulary", "subwords", "missing"]


class TextVector(NamedTuple):
    vector: Floats
    """Zeros if no token is known, or a hashed vector if it is normalised."""
    tokens: int
    known: int
    """The number of tokens that have a vector."""


class TextVectors(NamedTuple):
    dim: int
    data: list[TextVector]


class Ranked(NamedTuple):
    index: int  # type: ignore[assignment]
    score: float
