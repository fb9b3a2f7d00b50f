"""A classifier's dense columns: each text's vector from an encoder, and a constant."""

from dataclasses import dataclass

import numpy as np

from wordkiln.classify.linear import VECTORS
from wordkiln.classify.train.examples import Rows
from wordkiln.core.context import JobContext, Monitor, Progress
from wordkiln.jit.arrays import Floats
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
    scale: float

    def unfold(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the same scores as weights on the vector itself, and biases."""
        direct = self.scale * weights[: len(self.mean)]
        return direct, _CONSTANT * weights[len(self.mean)] - self.mean @ direct


def job_encoder(context: JobContext, declined: bool) -> Encoder | None:
    """Return the encoder that the job names, or else its base's copy."""
    if context.vectors:
        return open_encoder(context.vectors)
    if context.base and "dense_weights" in context.base.arrays and not declined:
        return open_copy(context.base.arrays, VECTORS)
    return None


def dense_columns(rows: Rows, encoder: Encoder | None, monitor: Monitor) -> DenseColumns:
    size, dim = len(rows.documents), encoder.dim if encoder else 0
    require_memory(4 * size * (dim + 2), "Use narrower vectors in params.vectors, or none")
    matrix = np.zeros((size, dim + 2 - dim % 2), np.float32)
    matrix[:, dim] = _CONSTANT
    if encoder is None:
        return DenseColumns(matrix, np.empty(0, np.float32), 1)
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
    mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    vectors -= mean
    spread = np.sqrt(np.einsum("ij,ij->i", vectors, vectors).mean())
    scale = _VECTOR_LENGTH / max(float(spread), _LEAST_SPREAD)
    vectors *= scale
    return DenseColumns(matrix, mean, scale)
