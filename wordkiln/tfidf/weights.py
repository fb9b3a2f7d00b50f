"""A sparse model: texts as weighted rows over a fixed list of terms."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays, Counts
from wordkiln.jit.strings import END
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Text, as_block
from wordkiln.text.tables import StringTable
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.tfidf.analyzer import Analyzer
from wordkiln.tfidf.kernels.terms import count_columns
from wordkiln.tfidf.results import SparseRow, Weighting
from wordkiln.tfidf.spec import TfidfParams
from wordkiln.vectors.results import Metric

_BATCH_CHARS = 1 << 18


class _Row(NamedTuple):
    columns: Counts
    values: Array


def store_sparse(
    pipeline: TextPipeline,
    params: TfidfParams,
    vocabulary: Vocabulary,
    terms: StringTable,
    mean_length: float,
) -> dict[str, Array]:
    """Return every array that a query needs.

    `terms` are the vocabulary's, in the form kernels search.
    """
    assert vocabulary.document_frequencies is not None
    documents, frequencies = vocabulary.documents, vocabulary.document_frequencies
    # A listed term may be in no document, where the unsmoothed formula would divide by zero.
    smoothing = int(params.smooth_idf)
    weights = {
        "idf": np.log((documents + smoothing) / np.maximum(frequencies + smoothing, 1)) + 1,
        "bm25_idf": np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5)),
        "mean_length": np.array([mean_length]),
    }
    return pipeline.arrays() | vocabulary.arrays() | terms.arrays("terms") | weights


class SparseModel:
    """Computes the float64 term weights of texts. Threads may share one."""

    def __init__(self, text: TextSpec, params: TfidfParams, arrays: Arrays) -> None:
        self.params = params
        self.pipeline = TextPipeline.from_arrays(text, arrays)
        self.vocabulary = Vocabulary.from_arrays(arrays)
        self._analyzer = Analyzer(self.pipeline, params)
        self._terms = StringTable.from_arrays("terms", arrays)
        self._idf = arrays["idf"]
        self._bm25_idf = arrays["bm25_idf"]
        self._mean_length = float(arrays["mean_length"][0])

    @classmethod
    def from_version(cls, version: StoredVersion) -> Self:
        spec = version.manifest.spec
        return cls(TextSpec(**spec["text"]), TfidfParams(**spec["params"]), version.arrays)

    def transform(self, texts: Sequence[Text], weighting: Weighting = "tfidf") -> list[SparseRow]:
        """Return a row for each text, by rising column.

        A text with no known term has an empty one.
        """
        rows = (self._row(text, weighting) for text in texts)
        return [SparseRow(columns, values, self._terms.select(columns)) for columns, values in rows]

    def dense(self, texts: Sequence[Text], weighting: Weighting = "tfidf") -> Array:
        matrix = np.zeros((len(texts), len(self._terms)), np.float32)
        for target, text in zip(matrix, texts, strict=True):
            columns, values = self._row(text, weighting)
            target[columns] = values
        return matrix

    def csr(self, texts: Sequence[Text], weighting: Weighting) -> tuple[Array, Array, Array]:
        """Return the rows' values, their columns, and where each row starts."""
        parts = [self._rows(batch, weighting) for batch in _batches(texts)]
        values, columns, sizes = map(np.concatenate, zip(*parts, strict=True))
        return values, columns, np.concatenate([[0], np.cumsum(sizes)])

    def similarities(
        self, pairs: Sequence[tuple[str, str]], metric: Metric = "cosine"
    ) -> list[float]:
        """Compare tf-idf rows. An empty row has a cosine of 0 with every other."""
        compare = _cosine if metric == "cosine" else _distance
        return [compare(self._row(a, "tfidf"), self._row(b, "tfidf")) for a, b in pairs]

    def match(self, query: str, texts: Sequence[Text], weighting: Weighting = "bm25") -> Array:
        """Score each text: the sum of its BM25 weights for the query's terms, or else a cosine."""
        query_row = self._row(query, "count" if weighting == "bm25" else weighting)
        score = _dot if weighting == "bm25" else _cosine
        return np.array([score(query_row, self._row(text, weighting)) for text in texts])

    def _row(self, text: Text, weighting: Weighting) -> _Row:
        ids = self._terms.find(self._analyzer.terms(as_block([text])))
        ids.sort()
        columns, counts, length = count_columns(ids)
        values = self._weights(columns, counts, length, weighting)
        if weighting == "tfidf" and self.params.norm:
            values /= math.sqrt(values.dot(values)) if self.params.norm == "l2" else values.sum()
        return _Row(columns, values)

    def _rows(self, texts: Sequence[Text], weighting: Weighting) -> tuple[Array, Array, Array]:
        """Like `_row`, for many texts at once. The last array has each row's size."""
        ids = self._terms.find(self._analyzer.terms(as_block(texts)))
        owners, width = np.cumsum(ids == END), len(self._terms)
        lengths = np.bincount(owners[ids != END], minlength=len(texts))
        cells, counts = np.unique((owners * width + ids)[ids >= 0], return_counts=True)
        rows, columns = np.divmod(cells, width)
        values = self._weights(columns, counts.astype(np.float64), lengths[rows], weighting)
        if weighting == "tfidf" and self.params.norm:
            power = 2 if self.params.norm == "l2" else 1
            values /= (np.bincount(rows, values**power) ** (1 / power))[rows]
        return values, columns, np.bincount(rows, minlength=len(texts))

    def _weights(
        self, columns: Counts, counts: Array, length: int | Array, weighting: Weighting
    ) -> Array:
        match weighting:
            case "tfidf":
                return self._tfidf(columns, counts)
            case "bm25":
                return self._bm25(columns, counts, length)
            case "count":
                return counts
            case "binary":
                return np.ones_like(counts)
        raise InvalidInput("weighting must be tfidf, count, binary or bm25.", param="weighting")

    def _tfidf(self, columns: Counts, values: Array) -> Array:
        if self.params.binary:
            values = np.ones_like(values)
        elif self.params.sublinear_tf:
            values = np.log(values) + 1
        if self.params.use_idf:
            values *= self._idf[columns]
        return values

    def _bm25(self, columns: Counts, counts: Array, length: int | Array) -> Array:
        """Return idf tf (k1 + 1) / (tf + k1 (1 - b + b length / mean length))."""
        k1, b = self.params.k1, self.params.b
        damping = k1 * (1 - b + b * length / self._mean_length)
        return np.asarray(self._bm25_idf[columns] * counts * (k1 + 1) / (counts + damping))


def _batches(texts: Sequence[Text]) -> Iterator[Sequence[Text]]:
    """Yield at least one batch, each small enough for its terms to stay in the cache."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        if (size := size + len(text)) >= _BATCH_CHARS:
            yield texts[start:end]
            start, size = end, 0
    yield texts[start:]


def _dot(a: _Row, b: _Row) -> float:
    if not len(a.columns):
        return 0.0
    nearest = np.minimum(a.columns.searchsorted(b.columns), len(a.columns) - 1)
    return float(b.values.dot(a.values[nearest] * (a.columns[nearest] == b.columns)))


def _cosine(a: _Row, b: _Row) -> float:
    shared = _dot(a, b)
    return shared and min(1.0, shared / math.sqrt(a.values.dot(a.values) * b.values.dot(b.values)))


def _distance(a: _Row, b: _Row) -> float:
    _, places = np.unique(np.concatenate([a.columns, b.columns]), return_inverse=True)
    return float(np.linalg.norm(np.bincount(places, np.concatenate([a.values, -b.values]))))
