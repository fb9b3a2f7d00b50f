"""The options and results of the queries that several kinds answer with vectors."""

from typing import Literal, NamedTuple

from wordkiln.jit.arrays import Floats

__all__ = ["EncodedText", "Ranked", "Suggestion", "TextVector"]

InputType = Literal["query", "document"]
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


class EncodedText(NamedTuple):
    """A text's vector from a pretrained encoder."""

    vector: Floats
    tokens: int
    """The number of subword tokens that were read, with the prompt's and the special ones."""
    known: int
    """The number of those that are not the unknown token."""
    truncated: bool
    """Whether the text was longer than the encoder's limit, so that only its start was read."""


class TextVectors(NamedTuple):
    dim: int
    data: list[EncodedText | TextVector]


class Ranked(NamedTuple):
    index: int  # type: ignore[assignment]
    score: float


class TruncatedRanked(Ranked):
    """A text of which, or of whose query, an encoder read only the start."""


class Suggestion(NamedTuple):
    """A text that is worth labelling."""

    index: int  # type: ignore[assignment]
    score: float
    """The share of the texts that it stands for, weighted by a classifier's doubt of each."""
