"""A classifier's dense columns: each text's vector from an encoder, and a constant."""

from dataclasses import dataclass

import numpy as np

from wordkiln.classify.linear import VECTORS
from wordkiln.classify.train.examples import Rows
from wordkiln.core.context import JobContext, Monitor, Progress
from wordkiln.jit.arrays import Array, Floats
from wordkiln.training.memory import require_memory
from wordkiln.vectors.copies import open_copy, open_encoder
from wordkiln.vectors.encoder import Encoder

# Beside the sparse features, whose mean length is 1.
_VECTOR_LENGTH = 1.0
_CONSTANT = 0.5
# Vectors that hardly differ are not scaled up until their noise counts.
_LEAST_SPREAD = 0.1
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class DenseColumns:
    """A row is `scale * (vector - mean)`, the constant, and a zero if the width needs one."""

    matrix: Floats
    mean: Floats
    scale: Floats

    def unfold(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the same scores as weights on the vector itself, and biases."""
        direct = self.scale[:, None] * weights[: len(self.mean)]
        return direct, _CONSTANT * weights[len(self.mean)] - self.mean @ direct

    def after(self, vectors: Array) -> "DenseColumns":
        """Return these columns with those of more vectors in front."""
        dim, own = vectors.shape[1], len(self.mean)
        matrix = _new_matrix(len(vectors), dim + own)
        matrix[:, :dim], matrix[:, dim : dim + own] = vectors, self.matrix[:, :own]
        mean, scale = _standardize(matrix[:, :dim])
        return DenseColumns(matrix, np.append(mean, self.mean), np.append(scale, self.scale))


def words_encoder(context: JobContext, declined: bool) -> Encoder | None:
    """Return the words model that `params.vectors` names, or else its base's copy."""
    if context.vectors:
        return open_encoder(context.vectors)
    if context.base and "dense_weights" in context.base.arrays and not declined:
        return open_copy(context.base.arrays, VECTORS)
    return None


def dense_columns(rows: Rows, encoder: Encoder | None, monitor: Monitor) -> DenseColumns:
    size, dim = len(rows.documents), encoder.dim if encoder else 0
    matrix = _new_matrix(size, dim)
    if encoder is None:
        return DenseColumns(matrix, np.empty(0, np.float32), np.empty(0, np.float32))
    vectors, known = matrix[:, :dim], 0
    for start in range(0, size, _ROWS_AT_ONCE):
        monitor.report(Progress("embedding", start / size))
        part = slice(start, start + _ROWS_AT_ONCE)
        pooled = encoder.encode(rows.texts(part), "query")
        vectors[part] = pooled.vectors
        known += int(np.count_nonzero(pooled.known))
    if 2 * known < size:
        monitor.warn(
            f"params.vectors knows no word in {size - known:,} of the {size:,} rows, and will "
            "help little. Check that it is for the same language."
        )
    return DenseColumns(matrix, *_standardize(vectors))


def _new_matrix(size: int, dim: int) -> Floats:
    require_memory(4 * size * (dim + 2), "Use fewer rows, or narrower vectors, or none")
    matrix = np.zeros((size, dim + 2 - dim % 2), np.float32)
    matrix[:, dim] = _CONSTANT
    return matrix


def _standardize(vectors: Floats) -> tuple[Floats, Floats]:
    """Centre and scale the vectors in place, and return each column's mean and scale."""
    mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    vectors -= mean
    spread = np.sqrt(np.einsum("ij,ij->i", vectors, vectors).mean())
    scale = _VECTOR_LENGTH / max(float(spread), _LEAST_SPREAD)
    vectors *= scale
    return mean, np.full_like(mean, scale)
