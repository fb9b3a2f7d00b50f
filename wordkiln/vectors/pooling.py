"""A text's vector, which is the weighted mean of its words', and how much each word weighs."""

from typing import NamedTuple, Self

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Floats, read_only
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder
from wordkiln.vectors.kernels.ngram_sums import Ngrams
from wordkiln.vectors.kernels.pooling import pool_texts
from wordkiln.vectors.matrices import Matrix, kernel_parts
from wordkiln.vectors.results import Pooling, TextVector, TextVectors
from wordkiln.vectors.subwords import Subwords

DEFAULT_POOLING: Pooling = "sif"

_SIF_SMOOTHING = 1e-3
_ZIPF_SHIFT = 2.7
_ASSUMED_DOCUMENT_WORDS = 100


class Pooled(NamedTuple):
    """A row for each text, which is zeros if none of its `tokens` is `known`."""

    vectors: Floats
    tokens: Counts
    known: Counts

    @classmethod
    def empty(cls, texts: int, dim: int) -> Self:
        vectors = np.empty((texts, dim), np.float32)
        return cls(vectors, np.empty(texts, np.int64), np.empty(texts, np.int64))

    def select(self, texts: slice) -> tuple[Floats, Counts, Counts]:
        return self.vectors[texts], self.tokens[texts], self.known[texts]

    def text_vectors(self) -> TextVectors:
        rows = map(TextVector, self.vectors, self.tokens.tolist(), self.known.tolist())
        return TextVectors(self.vectors.shape[1], list(rows))


class Pooler:
    """A model's arrays, as the pooling kernel takes them."""

    def __init__(self, vocabulary: Vocabulary, table: Matrix, subwords: Subwords | None) -> None:
        self._vocabulary, self._has_subwords = vocabulary, subwords is not None
        self._model = WordFinder(vocabulary).parts, kernel_parts(table), _ngrams(table, subwords)
        self._weights: dict[Pooling, Floats] = {}

    def pool(
        self, stream: Bytes, pooling: Pooling, normalize: bool, out: tuple[Floats, Counts, Counts]
    ) -> tuple[int, Bytes]:
        """Pool a token stream into `out`, as `pool_texts` describes."""
        if pooling not in self._weights:
            rows = np.append(np.arange(len(self._vocabulary)), -1)
            weights = pooling_weights(self._vocabulary, rows, pooling).astype(np.float32)
            weights[-1] *= self._has_subwords  # An unknown word must not even change the rounding.
            self._weights[pooling] = weights
        weights, sublinear = self._weights[pooling], pooling == "tfidf"
        return pool_texts(stream, *self._model, weights, sublinear, bool(normalize), out)


def _ngrams(table: Matrix, subwords: Subwords | None) -> Ngrams:
    if subwords is None:
        return kernel_parts(table), read_only(np.empty(0, np.int64)), (0, 0, 1)
    rows, hasher = kernel_parts(subwords.bucket_rows), subwords.hasher
    return rows, read_only(subwords.bucket_ids), (hasher.min_n, hasher.max_n, hasher.buckets)


def pooling_weights(vocabulary: Vocabulary, rows: Counts, pooling: Pooling) -> Array:
    """Return the weight of each row.

    A row of -1 is a word outside the vocabulary: as rare as can be.

    idf is ln((1 + n) / (1 + df)) + 1, and sif is a / (a + p) for a word with a share p of the text.
    tfidf weighs as idf does, but a word that a text has tf times counts 1 + ln(tf) times.
    """
    match pooling:
        case "mean":
            return np.ones(len(rows))
        case "sif":
            return _SIF_SMOOTHING / (_SIF_SMOOTHING + _word_shares(vocabulary, rows))
        case "idf" | "tfidf":
            return 1 - np.log(_document_shares(vocabulary, rows))


def _word_shares(vocabulary: Vocabulary, rows: Counts) -> Array:
    if vocabulary.counts is None or not vocabulary.total_count:
        return _shares_by_rank(rows, len(vocabulary))
    shares = np.where(rows < 0, 0, vocabulary.counts[rows]) / vocabulary.total_count
    # By the counts of a narrow text alone, the very words of its topic would weigh nothing.
    imported = (rows >= 0) & (rows < vocabulary.ranked)
    shares[imported] = _shares_by_rank(rows[imported], vocabulary.ranked)
    return np.asarray(shares)


def _shares_by_rank(rows: Counts, size: int) -> Array:
    """Estimate words' frequencies from their ranks in a vector file, by Zipf-Mandelbrot."""
    ranks = np.where(rows < 0, size, rows) + 1
    total = np.log1p(size / (_ZIPF_SHIFT + 0.5))
    return np.asarray(1 / ((ranks + _ZIPF_SHIFT) * total))


def _document_shares(vocabulary: Vocabulary, rows: Counts) -> Array:
    if vocabulary.document_frequencies is not None:
        frequencies = np.where(rows < 0, 0, vocabulary.document_frequencies[rows])
        return np.asarray((1 + frequencies) / (1 + vocabulary.documents))
    # The chance that a document of independent words has the word at least once.
    shares = _word_shares(vocabulary, rows).clip(min=1e-12)
    return np.asarray(-np.expm1(-_ASSUMED_DOCUMENT_WORDS * shares))
