"""Choosing a few texts that stand for many: those nearest to the centres of a weighted k-means."""

import numpy as np

from wordkiln.jit.arrays import Array, Floats
from wordkiln.runtime.pacing import paced, pause
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.results import Suggestion

MOST_COVERED = 20_000
"""More texts than this are sampled."""
ROUNDS = 12
_TRIED, _ROWS_AT_ONCE = 4, 2048


def cover(vectors: Floats, k: int, weights: Array | None = None) -> list[Suggestion]:
    """Return up to k rows, each with the share of the weight that it stands for, highest first.

    A row of zeros or with no weight is never chosen, and neither is a repeat.
    """
    weights = np.ones(len(vectors)) if weights is None else weights
    rows = np.flatnonzero(vectors.any(axis=1) & (weights > 0))
    if not len(rows):
        return []
    # What all texts have in common says nothing, and would draw every centre to the same rows.
    units = unit_rows(vectors[rows])
    units, weights = unit_rows(units - 0.9 * units.mean(axis=0)), weights[rows].astype(np.float32)
    centres = units[_seeds(units, weights, k)]
    for _ in range(ROUNDS):
        sums, (nearest, cosines) = np.zeros_like(centres), _nearest(units, centres)
        order = np.argsort(nearest, kind="stable")
        used, starts = np.unique(nearest[order], return_index=True)
        sums[used] = np.add.reduceat((units * weights[:, None])[order], starts)
        centres = unit_rows(sums[used])
    order = np.lexsort((-cosines * weights**0.25, nearest))
    used, firsts = np.unique(nearest[order], return_index=True)
    shares = np.bincount(nearest, weights)[used] / weights.sum(dtype=np.float64)
    chosen = map(Suggestion, rows[order[firsts]].tolist(), shares.tolist())
    return sorted(chosen, key=lambda each: (-each.score, each.index))


def _seeds(units: Floats, weights: Array, k: int) -> list[int]:
    """Return distinct rows, by greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    random, seeds = np.random.default_rng(0), list[int]()
    gaps = np.full(len(units), 2, np.float32)
    while len(seeds) < k and (totals := np.cumsum(gaps * weights, dtype=np.float64))[-1] > 0:
        pause()
        tried = totals.searchsorted(random.random(_TRIED) * totals[-1], "right")
        options = np.minimum(gaps, 1 - units[tried] @ units.T)
        best = int((options @ weights).argmin())
        seeds.append(int(tried[best]))
        gaps = np.where(options[best] > 1e-4, options[best], 0)
    return seeds


def _nearest(units: Floats, centres: Floats) -> tuple[Array, Array]:
    nearest, cosines = np.empty(len(units), np.int64), np.empty(len(units), np.float32)
    for some in paced(len(units), _ROWS_AT_ONCE):
        products = units[some] @ centres.T
        nearest[some], cosines[some] = products.argmax(axis=1), products.max(axis=1)
    return nearest, cosines
