"""The results of queries on a tf-idf model."""

from typing import Literal, NamedTuple

from wordkiln.jit.arrays import Counts, Doubles, Floats

__all__ = ["SparseRow"]

Weighting = Literal["tfidf", "count", "binary", "bm25"]


class SparseRow(NamedTuple):
    indices: Counts
    values: Doubles
    terms: list[str]


class DenseRow(NamedTuple):
    vector: Floats


class TermRows(NamedTuple):
    dim: int
    data: list[SparseRow | DenseRow]
