"""Cosines, unit vectors, and the rotation that best aligns two sets of vectors."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Counts, Floats
from wordkiln.vectors.matrices import Matrix
from wordkiln.vectors.results import Metric

_ROWS_AT_ONCE = 4096
_LARGEST = float(np.finfo(np.float32).max)


def unit_rows(vectors: Floats) -> Floats:
    """Return each row scaled to length 1. A row of zeros stays zeros."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    units: Floats = (vectors / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32)
    return units


def cosines(first: Floats, second: Floats) -> Floats:
    """Return the cosine between each row of `first` and the same row of `second`."""
    products: Floats = np.einsum("ij,ij->i", unit_rows(first), unit_rows(second))
    return products.clip(-1, 1)


def pair_score(first: Floats, second: Floats, metric: Metric) -> float:
    """Return the cosine, which is 0 with a zero vector, or the Euclidean distance."""
    a, b = first.astype(np.float64), second.astype(np.float64)
    if metric == "euclidean":
        return float(np.linalg.norm(a - b))
    lengths = math.sqrt(a.dot(a)) * math.sqrt(b.dot(b))
    return max(-1.0, min(1.0, float(a.dot(b)) / lengths)) if lengths else 0.0


def checked_vector(numbers: Any, dim: int, param: str) -> Floats:
    """Return a request's numbers as a vector of the model's dimension, or refuse them."""
    vector = np.asarray(numbers, np.float64)
    if vector.shape != (dim,):
        raise InvalidInput(
            f"A vector has {vector.size} numbers, but this model's have {dim}. Send a flat list "
            f"of {dim}.",
            param=param,
        )
    if not (np.abs(vector) <= _LARGEST).all():
        raise InvalidInput("A vector's numbers must be finite as float32.", param=param)
    return vector.astype(np.float32)


def best_rotation(sources: Floats, targets: Floats, pairs: Counts) -> Floats:
    """Return the orthogonal R that brings source rows nearest to target rows, given as index
    `pairs`.

    With X and Y the paired rows at unit length, |XR - Y| is least for R = UV', where USV' = X'Y.
    Unit length keeps a few long vectors from deciding for all.
    """
    product = np.zeros((sources.shape[1], targets.shape[1]))
    for source, target in _paired_blocks(sources, targets, pairs):
        product += unit_rows(source).T @ unit_rows(target)
    left, _, right = np.linalg.svd(product)
    rotation: Floats = (left @ right).astype(np.float32)
    return rotation


def mean_cosine(first: Matrix, second: Matrix, pairs: Counts) -> float:
    blocks = _paired_blocks(first, second, pairs)
    return sum(float(cosines(*block).sum(dtype=np.float64)) for block in blocks) / len(pairs)


def _paired_blocks(first: Matrix, second: Matrix, pairs: Counts) -> Iterator[tuple[Floats, Floats]]:
    for start in range(0, len(pairs), _ROWS_AT_ONCE):
        block = pairs[start : start + _ROWS_AT_ONCE]
        yield first[block[:, 0]], second[block[:, 1]]
