"""The rows that replicas change in a round, and how their changes are combined.

Each replica starts a round from the same row and changes it by d_i. The row then moves by

    s * sum(d_i),    s = min(1, BOLDNESS * sum(|d_i|²) / |sum(d_i)|²)

Changes at right angles have learned different things, and are summed. Equal changes have all made
the same correction, so summing would overshoot, and they come near to being averaged. This is the
idea of Adasum, for each row, in a form that takes the changes one at a time.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Array, Floats, Ids
from wordkiln.native.jit import inline, kernel

# Equal changes move a row this many times as far as each asked. From 2 up it would not settle.
BOLDNESS = 1.5


class Rows(NamedTuple):
    """Some rows of a matrix, without their padding."""

    indices: Ids
    values: Floats

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes + self.values.nbytes


class Tracked:
    """A replica's matrix, beside a copy of what all replicas agree on."""

    def __init__(self, matrix: Floats, dim: int) -> None:
        self._matrix, self._agreed = matrix, matrix[:, :dim].copy()

    def agree(self, rows: Rows) -> None:
        _assign(self._matrix, self._agreed, rows.indices, rows.values)

    def take_changes(self) -> Rows:
        """How the matrix differs from the agreed one, to which it returns."""
        indices = _differing(self._matrix, self._agreed)
        changes = np.empty((len(indices), self._agreed.shape[1]), np.float32)
        _undo(self._matrix, self._agreed, indices, changes)
        return Rows(indices, changes)


class Combiner:
    """Gathers a round's changes to the job's matrix, which stays as it is until `apply`."""

    def __init__(self, matrix: Floats, dim: int) -> None:
        self._matrix = matrix
        self._sums = np.zeros((len(matrix), dim), np.float32)
        self._squares = np.zeros(len(matrix), np.float64)

    def add(self, changes: Rows) -> None:
        _accumulate(self._sums, self._squares, changes.indices, changes.values)

    def apply(self) -> Rows:
        """Move the changed rows, and return their new values."""
        indices = np.flatnonzero(self._squares).astype(np.int32)
        values = np.empty((len(indices), self._sums.shape[1]), np.float32)
        _move(self._matrix, self._sums, self._squares, indices, values, BOLDNESS)
        return Rows(indices, values)

    def everything(self) -> Rows:
        indices = np.arange(len(self._matrix), dtype=np.int32)
        return Rows(indices, self._matrix[:, : self._sums.shape[1]].copy())


@inline
def _square(row: Floats) -> float:
    """|row|², in four running sums so that the additions overlap."""
    a = b = c = e = 0.0
    whole = len(row) & ~3
    for d in range(0, whole, 4):
        a, b = a + row[d] * row[d], b + row[d + 1] * row[d + 1]
        c, e = c + row[d + 2] * row[d + 2], e + row[d + 3] * row[d + 3]
    for d in range(whole, len(row)):
        a += row[d] * row[d]
    return a + b + c + e


@kernel
def _assign(matrix: Floats, agreed: Floats, indices: Ids, values: Floats) -> None:
    for at, index in enumerate(indices):
        row, copy, value = matrix[index], agreed[index], values[at]
        for d in range(len(value)):
            row[d] = copy[d] = value[d]


@kernel
def _differing(matrix: Floats, agreed: Floats) -> Ids:
    indices, count = np.empty(len(agreed), np.int32), 0
    for index in range(len(agreed)):
        row, copy, differs = matrix[index], agreed[index], False
        for d in range(len(copy)):
            differs |= row[d] != copy[d]
        indices[count] = index
        count += differs
    return indices[:count]


@kernel
def _undo(matrix: Floats, agreed: Floats, indices: Ids, changes: Floats) -> None:
    for at, index in enumerate(indices):
        row, copy, change = matrix[index], agreed[index], changes[at]
        for d in range(len(copy)):
            change[d] = row[d] - copy[d]
            row[d] = copy[d]


@kernel
def _accumulate(sums: Floats, squares: Array, indices: Ids, changes: Floats) -> None:
    for at, index in enumerate(indices):
        total, change = sums[index], changes[at]
        for d in range(len(total)):
            total[d] += change[d]
        squares[index] += _square(change)


@kernel
def _move(
    matrix: Floats, sums: Floats, squares: Array, indices: Ids, values: Floats, boldness: float
) -> None:
    for at, index in enumerate(indices):
        row, total, value = matrix[index], sums[index], values[at]
        share = np.float32(min(1.0, boldness * squares[index] / _square(total)))
        for d in range(len(total)):
            value[d] = row[d] = row[d] + share * total[d]
            total[d] = 0
        squares[index] = 0
