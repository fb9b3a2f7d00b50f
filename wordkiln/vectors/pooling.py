"""How much each word weighs in a text's vector, which is the weighted mean of its words'."""

import numpy as np

from wordkiln.arrays import Array, Counts
from wordkiln.vectors.results import Pooling
from wordkiln.vectors.vocabulary import Vocabulary

DEFAULT_POOLING: Pooling = "sif"

_SIF_SMOOTHING = 1e-3
_ZIPF_SHIFT = 2.7
_ASSUMED_DOCUMENT_WORDS = 100


def pooling_weights(vocabulary: Vocabulary, rows: Counts, pooling: Pooling) -> Array:
    """The weight of each row. A row of -1 is a word outside the vocabulary: as rare as can be.

    idf is ln((1 + n) / (1 + df)) + 1, and sif is a / (a + p) for a word with a share p of the text.
    """
    match pooling:
        case "mean":
            return np.ones(len(rows))
        case "sif":
            return _SIF_SMOOTHING / (_SIF_SMOOTHING + _word_shares(vocabulary, rows))
        case "idf":
            return 1 - np.log(_document_shares(vocabulary, rows))


def _word_shares(vocabulary: Vocabulary, rows: Counts) -> Array:
    if vocabulary.counts is not None and vocabulary.total_count:
        return np.where(rows < 0, 0, vocabulary.counts[rows]) / vocabulary.total_count
    # Vector files list words by falling frequency, so the Zipf-Mandelbrot law estimates it.
    ranks = np.where(rows < 0, len(vocabulary), rows) + 1
    total = np.log1p(len(vocabulary) / (_ZIPF_SHIFT + 0.5))
    return np.asarray(1 / ((ranks + _ZIPF_SHIFT) * total))


def _document_shares(vocabulary: Vocabulary, rows: Counts) -> Array:
    if vocabulary.document_frequencies is not None:
        frequencies = np.where(rows < 0, 0, vocabulary.document_frequencies[rows])
        return np.asarray((1 + frequencies) / (1 + vocabulary.documents))
    # The chance that a document of independent words has the word at least once.
    shares = _word_shares(vocabulary, rows).clip(min=1e-12)
    return np.asarray(-np.expm1(-_ASSUMED_DOCUMENT_WORDS * shares))
