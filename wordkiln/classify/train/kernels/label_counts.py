"""Per-label feature statistics and row norms, for training a classifier."""

import math

import numpy as np

from wordkiln.classify.train.kernels.svm import Inputs, span
from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel


@inline
def _add(sums: Floats, touched: Ids, size: int, feature: int, amount: np.float32) -> int:
    """Add a positive amount to a feature's sum, and append a new feature to `touched`."""
    touched[np.uint64(size)] = feature
    size += int(sums[np.uint64(feature)] == 0)
    sums[np.uint64(feature)] += amount
    return size


@kernel
def divergences(
    inputs: Inputs, features: int, label_bounds: Counts, rows: Counts, smoothing: float
) -> Array:
    """For each feature, the KL divergence of its rows' labels from all rows' labels.

    Label l has `rows[label_bounds[l]:label_bounds[l + 1]]`, a share p of them all. A feature in n
    rows, c of them with label l, gives l the share (c + s p) / (n + s) for a `smoothing` s.
    Since sum (c + s p) = n + s, the divergence is

        sum (c + s p) ln((c + s p) / s p) / (n + s)  +  ln(s / (n + s))

    in which a label with c = 0 adds nothing.
    """
    counts, touched = np.zeros(features, np.float32), np.empty(features + 1, np.int32)
    sums, totals = np.zeros(features, np.float32), np.full(features, smoothing, np.float32)
    for label in range(len(label_bounds) - 1):
        size = 0
        for member in span(label_bounds, label):
            for entry in span(inputs.bounds, rows[member]):
                size = _add(counts, touched, size, inputs.terms[entry], np.float32(1))
        for term in touched[:size]:
            if term >= inputs.first_word:
                for at in span(inputs.gram_bounds, term - inputs.first_word):
                    size = _add(counts, touched, size, inputs.grams[at], counts[term])
        prior = np.float32(smoothing * (label_bounds[label + 1] - label_bounds[label]) / len(rows))
        for feature in touched[:size]:
            count, counts[feature] = counts[feature], 0
            sums[feature] += (count + prior) * math.log((count + prior) / prior)
            totals[feature] += count
    for feature in range(features):
        total = totals[feature]
        sums[feature] = sums[feature] / total + math.log(np.float32(smoothing) / total)
    return sums


@kernel
def add_log_counts(
    inputs: Inputs, label_bounds: Counts, rows: Counts, priors: Floats, factor: float, out: Floats
) -> None:
    """Add `factor` ln(1 + c / prior) to `out[term, label]`, for a term in c of the label's rows.

    Terms past the end of `out` are skipped. If `out` has one column, all labels add to it.
    """
    terms = inputs.first_word + len(inputs.gram_bounds) - 1
    counts, touched = np.zeros(terms, np.float32), np.empty(terms + 1, np.int32)
    for label in range(len(priors)):
        size, column = 0, label % out.shape[1]
        for member in span(label_bounds, label):
            for entry in span(inputs.bounds, rows[member]):
                size = _add(counts, touched, size, inputs.terms[entry], np.float32(1))
        for term in touched[:size]:
            count, counts[term] = counts[term], 0
            if term < len(out):
                out[term, column] += factor * math.log(np.float32(1) + count / priors[label])


@kernel
def row_squares(inputs: Inputs, variances: Floats, rows: Counts) -> Floats:
    """The sum of v x² over the sparse features of some rows; 0 for the other rows."""
    squares = np.zeros(len(inputs.bounds) - 1, np.float32)
    sums, touched = np.zeros(len(variances), np.float32), np.empty(len(variances) + 1, np.int32)
    for row in rows:
        size, square = 0, np.float32(0)
        for entry in span(inputs.bounds, row):
            term, value = inputs.terms[entry], inputs.values[entry]
            square += variances[np.uint64(term)] * value * value
            if term >= inputs.first_word:
                for at in span(inputs.gram_bounds, term - inputs.first_word):
                    size = _add(sums, touched, size, inputs.grams[at], value * inputs.shares[at])
        for item in range(size):
            gram = np.uint64(touched[item])
            square += variances[gram] * sums[gram] * sums[gram]
            sums[gram] = 0
        squares[row] = square
    return squares
