"""Correlating a model's similarities with people's ratings."""

from typing import Any

import numpy as np

from wordkiln.jit.arrays import Array


def correlations(ratings: Array, similarities: Array) -> dict[str, Any]:
    return {
        "spearman": _correlation(_ranks(ratings), _ranks(similarities)),
        "pearson": _correlation(ratings, similarities),
    }


def _ranks(values: Array) -> Array:
    """Return the values' ranks. Equal values share the mean of their ranks."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = (np.cumsum(sizes) - (sizes - 1) / 2)[groups]
    return ranks


def _correlation(x: Array, y: Array) -> float | None:
    if len(x) < 2 or x.min() == x.max() or y.min() == y.max():
        return None
    # Scaled, so that no rating is too large or too small to square.
    return float(np.corrcoef(x / np.abs(x).max(), y)[0, 1])
