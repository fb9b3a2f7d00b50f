"""How far each word moved between two versions, judged by its neighbours.

Only cosines within a version are used, so the two need be neither aligned nor equally wide.
"""

from dataclasses import dataclass

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats
from wordkiln.runtime.pacing import paced
from wordkiln.vectors.geometry import unit_rows

_WORDS_AT_ONCE = 128


@dataclass(frozen=True)
class Drift:
    """The drift of some words. Every array has a row for each word."""

    before: Counts
    """The word's neighbours, nearest first."""
    after: Counts
    overlap: Array
    """The share of its neighbours that it kept."""
    distance: Array
    """The mean change, up or down, in its cosine with those old and new neighbours."""


def measure_drift(before: Floats, after: Floats, k: int) -> Drift:
    """Return each word's drift. Both matrices have the same words, and more than `k` of them."""
    before, after = unit_rows(before), unit_rows(after)
    parts = [
        _measure(before, after, np.arange(some.start, some.stop), k)
        for some in paced(len(before), _WORDS_AT_ONCE)
    ]
    return Drift(*map(np.concatenate, zip(*parts, strict=True)))


def _measure(before: Floats, after: Floats, words: Counts, k: int) -> tuple[Array, ...]:
    old_cosines, new_cosines = before[words] @ before.T, after[words] @ after.T
    old, new = _nearest(old_cosines, words, k), _nearest(new_cosines, words, k)
    overlap = (old[:, :, None] == new[:, None, :]).sum(axis=(1, 2)) / k
    both = np.hstack([old, new])
    change = np.take_along_axis(new_cosines, both, 1) - np.take_along_axis(old_cosines, both, 1)
    return old, new, overlap, np.abs(change).mean(axis=1)


def _nearest(cosines: Floats, words: Counts, k: int) -> Counts:
    cosines[np.arange(len(words)), words] = -2  # No word is its own neighbour.
    nearest = np.argpartition(cosines, -k)[:, -k:]
    order = np.argsort(-np.take_along_axis(cosines, nearest, 1), kind="stable")
    return np.take_along_axis(nearest, order, 1)
