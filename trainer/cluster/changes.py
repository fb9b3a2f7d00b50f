"""The rows that replicas change in a round, and how their changes are combined.

Each replica starts a round from the same row and changes it by d_i. The row then moves by

    s * sum(d_i),    s = min(1, MAX_GAIN * sum(|d_i|²) / |sum(d_i)|²)

Changes at right angles have learned different things, and are summed. Equal changes have all made
the same correction, so summing would overshoot, and they come near to being averaged. This is the
idea of Adasum, applied to each row.

Changes travel as bfloat16, the upper half of a float32. Every copy of the model adds the same
rounded numbers, so the copies stay equal to the bit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Array, Floats, Ids
from wordkiln.native.jit import inline, kernel

# Equal changes move a row this many times as far as each asked. From 2 up it would not settle.
MAX_GAIN = 1.5


class Changes(NamedTuple):
    """What to add to some rows of a matrix, without their padding."""

    indices: Ids
    deltas: Array

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes + self.deltas.nbytes

    def add_to(self, matrix: Floats) -> None:
        _add(matrix, _read_only(self.indices), _read_only(self.deltas))


class Tracked:
    """A replica's matrix, beside a copy of what all replicas agree on."""

    def __init__(self, matrix: Floats, dim: int) -> None:
        self._matrix, self._agreed = matrix, matrix[:, :dim].copy()

    def load(self, rows: Floats) -> None:
        self._matrix[:, : rows.shape[1]] = self._agreed[...] = rows

    def move(self, changes: Changes) -> None:
        changes.add_to(self._matrix)
        changes.add_to(self._agreed)

    def take_changes(self, parts: int) -> list[Changes]:
        """How the matrix differs from the agreed one, to which it returns.

        Row r is in part r % parts, which spreads the frequent words evenly.
        """
        differing = _differing(self._matrix, self._agreed)
        owners = differing % parts
        return [self._take(differing[owners == part]) for part in range(parts)]

    def _take(self, indices: Ids) -> Changes:
        return Changes(indices, _undo(self._matrix, self._agreed, indices))


def combine(proposals: Sequence[Changes]) -> Changes:
    """One step for each row that some replica changed."""
    changed = np.bincount(np.concatenate([each.indices for each in proposals])) > 0
    indices, places = np.flatnonzero(changed).astype(np.int32), np.cumsum(changed) - 1
    sums = np.zeros((len(indices), proposals[0].deltas.shape[1]), np.float32)
    squares = np.zeros(len(indices))
    for each in proposals:
        _accumulate(sums, squares, places[each.indices], _read_only(each.deltas))
    return Changes(indices, _steps(sums, squares, MAX_GAIN))


def rate_factor(replicas: int) -> float:
    """Combining shortens steps, so replicas make up for it with a higher learning rate."""
    return min(math.sqrt(math.sqrt(replicas)), 2.0)


def _read_only(array: Array) -> Array:
    """Arrays from Ray are read-only. If the others are too, each kernel is compiled once."""
    view = array.view()
    view.flags.writeable = False
    return view


@inline
def _to_bfloat16(value: float) -> int:
    return (np.float32(value).view(np.uint32) + 0x8000) >> 16  # type: ignore[return-value]


@inline
def _from_bfloat16(half: int) -> float:
    return np.uint32(half << 16).view(np.float32)  # type: ignore[return-value]


@inline
def _square(row: Floats) -> float:
    """|row|², in four running sums so that the additions overlap."""
    a = b = c = e = 0.0
    fours = len(row) & ~3
    for d in range(0, fours, 4):
        a, b = a + row[d] * row[d], b + row[d + 1] * row[d + 1]
        c, e = c + row[d + 2] * row[d + 2], e + row[d + 3] * row[d + 3]
    for d in range(fours, len(row)):
        a += row[d] * row[d]
    return a + b + c + e


@kernel
def _add(matrix: Floats, indices: Ids, deltas: Array) -> None:
    for at, index in enumerate(indices):
        row, change = matrix[index], deltas[at]
        for d in range(len(change)):
            row[d] += _from_bfloat16(change[d])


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
def _undo(matrix: Floats, agreed: Floats, indices: Ids) -> Array:
    deltas = np.empty((len(indices), agreed.shape[1]), np.uint16)
    for at, index in enumerate(indices):
        row, copy, change = matrix[index], agreed[index], deltas[at]
        for d in range(len(copy)):
            change[d] = _to_bfloat16(row[d] - copy[d])
            row[d] = copy[d]
    return deltas


@kernel
def _accumulate(sums: Floats, squares: Array, places: Array, deltas: Array) -> None:
    change = np.empty(sums.shape[1], np.float32)
    for at, place in enumerate(places):
        total, packed = sums[place], deltas[at]
        for d in range(len(total)):
            change[d] = _from_bfloat16(packed[d])
            total[d] += change[d]
        squares[place] += _square(change)


@kernel
def _steps(sums: Floats, squares: Array, max_gain: float) -> Array:
    deltas = np.empty(sums.shape, np.uint16)
    for at in range(len(sums)):
        total, step = sums[at], deltas[at]
        allowed, asked = max_gain * squares[at], _square(total)
        share = np.float32(allowed / asked if allowed < asked else 1)
        for d in range(len(total)):
            step[d] = _to_bfloat16(share * total[d])
    return deltas
