"""What queries take and return. A model in this process and one behind HTTP share these."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from wordkiln.jit.arrays import Array, Floats

Query = str | int | Mapping[str, Any] | Array | Sequence[float | str]
"""A word or an id, a list of them, `{"text": ...}`, `{"vector": ...}`, or a bare vector."""

AnalogyQuery = str | Mapping[str, Any]
"""An expression such as `king - man + woman`, `{"expression"}`, or `{"positive", "negative"}`."""

Axis = tuple[Sequence[str], Sequence[str]]
"""The words at an axis's low end, and those at its high end."""

Missing = Literal["error", "null"]
MissingVector = Literal["error", "zeros", "null"]
Metric = Literal["cosine", "euclidean"]
Method = Literal["add", "mul"]
Pooling = Literal["mean", "idf", "sif", "tfidf"]
Weighting = Literal["tfidf", "count", "binary", "bm25"]
Ranking = Literal["bm25", "tfidf"]
Source = Literal["vocabulary", "subwords", "missing"]


class Word(NamedTuple):
    word: str
    index: int  # type: ignore[assignment]
    count: int | None  # type: ignore[assignment]


class VocabularyPage(NamedTuple):
    total: int
    data: list[Word]


class WordVector(NamedTuple):
    """`key` is the entry that matched `word`."""

    word: str
    key: str | None
    vector: Floats | None
    source: Source


class TextVector(NamedTuple):
    """A text's vector, and how many of its `tokens` are `known`. With none, it has no meaning."""

    vector: Floats
    tokens: int
    known: int


class Neighbor(NamedTuple):
    word: str
    score: float


class Ranked(NamedTuple):
    index: int  # type: ignore[assignment]
    score: float


class OddOneOut(NamedTuple):
    """`scores` are each word's cosine with the mean of them all, in the order given."""

    word: str
    scores: list[float | None]


class Point(NamedTuple):
    word: str
    coordinates: list[float] | None


class NextWord(NamedTuple):
    word: str
    probability: float


class Phrase(NamedTuple):
    phrase: str
    score: float
    count: int  # type: ignore[assignment]


class SparseRow(NamedTuple):
    indices: Array
    values: Array
    terms: list[str]
