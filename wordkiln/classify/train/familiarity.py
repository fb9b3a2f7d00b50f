"""Fitting `classify.familiarity` to the held-out rows.

A job has no off-topic texts. So each measure is standardised on its own rows, and the sum has fixed
weights. They were chosen on eight sets, with whole classes held out and with other sets' texts.
"""

from collections.abc import Sequence

import numpy as np

from wordkiln.classify.familiarity import compared_rows, discount
from wordkiln.classify.scorer import softmax
from wordkiln.classify.train.kernels.svm import Inputs
from wordkiln.jit.arrays import Array, Counts, Floats

# Each measure has a weight, and a least deviation, which counts where the rows are all alike.
BY_WORDS = (1.0, 0.45), (0.5, 0.25)
"""The best score, and the share of a text's terms that are known."""
BY_ENCODER = (1.0, 1.0), (1.0, 0.05)
"""The best log-odds, and the cosine with the nearest training row."""

# The log-odds of an average row, and their deviation among the rows.
_MEAN, _DEVIATION = 5.0, 2.6
_FEWEST_ROWS = 20
_SHARPENINGS = np.linspace(1, 1.6, 13)
_MOST_SCORES, _ROWS_AT_ONCE = 1 << 19, 1024


def fit_familiarity(
    measures: list[Array], settings: Sequence[tuple[float, float]]
) -> Floats | None:
    if len(measures[0]) < _FEWEST_ROWS:
        return None
    table, (weights, least) = np.column_stack(measures), np.array(settings[: len(measures)]).T
    scaled = weights / np.maximum(table.std(axis=0), least)
    scaled *= _DEVIATION / max(float((table @ scaled).std()), 1)
    return np.append(scaled, _MEAN - table.mean(axis=0) @ scaled).astype(np.float32)


def sharpening(odds: Floats, measures: list[Array], weights: Floats | None) -> float:
    """Return the factor on the log-odds that makes up for the discount on ordinary rows."""
    if weights is None:
        return 1
    some = slice(None, None, 1 + odds.size // _MOST_SCORES)
    own, wanted = [each[some] for each in measures], softmax(odds[some].copy()).max(axis=1).mean()
    for factor in _SHARPENINGS.tolist():
        best = discount(softmax(factor * odds[some]), own, weights).max(axis=1)
        if best.mean() >= wanted - 0.005:
            break
    return float(factor)


def known_shares(inputs: Inputs, held: Counts) -> Array:
    """Return the share of each held-out row's squared length on terms that another row has too."""
    is_shared = np.bincount(inputs.terms) > 1
    sums = np.append(0, np.cumsum(inputs.values**2 * is_shared[inputs.terms], dtype=np.float64))
    return np.asarray(sums[inputs.bounds[held + 1]] - sums[inputs.bounds[held]])


def nearest_cosines(vectors: Array, folds: list[Counts]) -> Array:
    """Return each held-out row's highest cosine with a row of another fold."""
    rows, found = np.arange(len(vectors))[compared_rows(len(vectors))], [np.empty(0)]
    for fold in folds:
        others = vectors[np.setdiff1d(rows, fold)].astype(np.float32)
        for start in range(0, len(fold), _ROWS_AT_ONCE):
            own = vectors[fold[start : start + _ROWS_AT_ONCE]].astype(np.float32)
            found.append((own @ others.T).max(axis=1, initial=-1))
    return np.concatenate(found)
