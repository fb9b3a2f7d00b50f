"""Checking the stored arrays of an untrusted linear classifier."""

from typing import NamedTuple

import numpy as np

from wordkiln.classify.cascade import JOINT, ROW_VECTORS
from wordkiln.classify.familiarity import FAMILIARITY
from wordkiln.classify.features import Sizes
from wordkiln.classify.linear import VECTORS
from wordkiln.classify.rows import check_lists
from wordkiln.classify.spec import MAX_CHAR_NGRAM, MAX_WORD_NGRAM
from wordkiln.encoders.copies import check_encoder
from wordkiln.jit.arrays import Array
from wordkiln.jit.key_table import NUMBER_MASK
from wordkiln.storage.checks import ArrayCheck
from wordkiln.text.checks import check_pipeline, check_string_table
from wordkiln.text.streams import DOCUMENT_END
from wordkiln.vectors.checks import check_vocabulary
from wordkiln.vectors.copies import check_copy

# So that no sum of weights, and no sum of their squares, can overflow.
_LARGEST = 1e6


class Shape(NamedTuple):
    """The sizes of a linear classifier. A part that it lacks has the size 0."""

    features: int
    vector_dim: int
    labels: int
    stored_rows: int


def check_linear(check: ArrayCheck, words: int, labels: int, has_rows: bool) -> Shape:
    check_pipeline(check)
    check.require("phrases_1_scores" not in check, "phrases_1_scores", "must be absent")
    check_vocabulary(check, words)
    features = _check_features(check, words)
    check.integers("multi_label", np.int64, 1, below=2)
    slope, curvature = check_weights(check, "calibration", 2)
    check.require(0 < slope < 1000 and 0 <= curvature <= 1, "calibration", "must be a rising curve")
    check_weights(check, "calibration_shifts", labels)
    vector_dim = check_copy(check, VECTORS) if "dense_weights" in check else 0
    shape = Shape(features, vector_dim, labels, _check_rows(check, labels) if has_rows else 0)
    _check_linear_weights(check, shape)
    check_lists(check, labels, shape.stored_rows)
    if FAMILIARITY in check:
        check_weights(check, FAMILIARITY, 3)
    return shape


def check_cascade(check: ArrayCheck, shape: Shape) -> None:
    """Check the encoder and the second stage, if the version has an encoder."""
    if encoder := check_encoder(check):
        check_weights(check, "cascade", 2)
        check_weights(check, "cascade_weights", encoder.dim, shape.labels)
        _check_linear_weights(check.under(JOINT), shape)
        if JOINT + FAMILIARITY in check:
            check_weights(check, JOINT + FAMILIARITY, 2 + bool(shape.stored_rows))
        if shape.stored_rows:
            check.array(ROW_VECTORS, np.float16, shape.stored_rows, encoder.dim, largest=1)


def _check_linear_weights(check: ArrayCheck, shape: Shape) -> None:
    size = len(check_weights(check, "weight_values", None))
    check.integers("weight_labels", np.uint16, size, below=shape.labels)
    check.offsets("weight_bounds", shape.features, size)
    check_weights(check, "biases", shape.labels)
    if shape.vector_dim:
        check_weights(check, "dense_weights", shape.vector_dim, shape.labels)


def _check_rows(check: ArrayCheck, labels: int) -> int:
    """Check the stored rows, and return their number."""
    ends = check.text("row_text") == ord(DOCUMENT_END)
    check.require(ends[-1:].any(), "row_text", "must end a document")
    held = len(check.integers("row_labels", np.int32, None, below=labels))
    check.offsets("row_label_bounds", rows := int(ends.sum()), held)
    return rows


def _check_features(check: ArrayCheck, words: int) -> int:
    """Check the features, and return how many of them have a row of weights."""
    sizes = Sizes(*check.integers("feature_sizes", np.int64, len(Sizes._fields)).tolist())
    fits = 1 <= sizes.word_ngrams <= MAX_WORD_NGRAM and 1 <= sizes.min_n <= MAX_CHAR_NGRAM
    fits = fits and (sizes.max_n == 0 or sizes.min_n <= sizes.max_n <= MAX_CHAR_NGRAM)
    check.require(fits, "feature_sizes", "must have n-gram lengths that a job could ask for")
    check_string_table(check, "words", words)
    terms = _check_idf(check, "idf", sizes.ngrams + words)
    grams = _check_idf(check, "char_idf", None)
    check_keys(check, "ngram_slots", sizes.ngrams)
    check_keys(check, "char_slots", grams)
    return terms + grams


def _check_idf(check: ArrayCheck, name: str, size: int | None) -> int:
    idf = check.array(name, np.float32, size)
    check.require(((idf > 0.1) & (idf < 1000)).all(), name, "must lie between 0.1 and 1,000")
    return len(idf)


def check_keys(check: ArrayCheck, name: str, size: int) -> None:
    check.hash_table(name, NUMBER_MASK, size)


def check_weights(check: ArrayCheck, name: str, *shape: int | None) -> Array:
    return check.array(name, np.float32, *shape, largest=_LARGEST)
