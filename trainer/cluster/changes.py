"""How replicas' changes to a row are packed, combined and applied.

Each replica has changed the agreed row by d_i. The agreed row then moves by

    s * sum(d_i),    s = min(1, gain * sum(|d_i|²) / |sum(d_i)|²)

Orthogonal changes have learned different things, and are summed. Equal changes have each made the
same correction, so summing would overshoot, and they are nearly averaged. This is the idea of
Adasum, applied to each row.

The loss is far steeper along one axis, the principal direction of the rows that this row is
multiplied with. Along that axis every replica makes the whole correction within a few updates,
however little they agree otherwise. So the formula is applied twice: along that axis, and
orthogonally to it.

Changes and steps are sent quantised: four bits for each number of a row, and then a float32 scale.
Every copy of the agreed row adds the same rounded step, so the copies stay bit-identical.
"""

import math
from collections.abc import Sequence

import numpy as np

from trainer.cluster.int4 import LARGEST, load_nibbles, max_abs, max_lane, store_nibbles
from wordkiln.jit.arrays import Array, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, fma, load, prefetch, splat, store, total

Packed = Array
"""A row of float32 words for each row of a matrix. Only the last word is a number: the scale."""

# Orthogonally to the axis, equal changes move a row this many times as far as each one. From 2 up,
# training would not converge. Along the axis the gain is 1.
MAX_GAIN = 1.5
_NIBBLES_PER_WORD = 8
# Rows are prefetched this many iterations before they are needed.
_AHEAD = 6
# Smaller changes are sent as none, since the inverse of their scale could overflow.
_TINY = 1e-30
_POWER_STEPS = 4


def packed_words(width: int) -> int:
    """The length of a packed row, for a matrix of this padded width."""
    return width // _NIBBLES_PER_WORD + 1


def main_axis(rows: Floats) -> Floats:
    """Return the rows' principal direction as a unit vector, or zeros, by power iteration."""
    axis: Floats = rows.sum(0)
    for _ in range(_POWER_STEPS):
        # Not with BLAS, whose threads would go on spinning on the cores that train.
        axis = np.einsum("r,rd->d", np.einsum("rd,d->r", rows, axis), rows)
        axis /= math.hypot(*axis.tolist()) + _TINY
    return axis


def combined(proposals: Sequence[Packed], axes: Sequence[tuple[int, Floats]]) -> Packed:
    """Return a step for each row, from each replica's changes to the same rows.

    `axes` has, for each matrix in turn, its number of these rows and its steepest axis.
    """
    stacked, steps, at = np.concatenate(proposals), np.empty_like(proposals[0]), 0
    for count, axis in axes:
        _combine(stacked, steps, at, at + count, axis.copy(), MAX_GAIN)
        at += count
    return steps


def rate_factor(replicas: int) -> float:
    """Return the learning-rate multiplier that makes up for the shortening of combined steps."""
    return min(math.pow(replicas, 1 / 8), 2.0)


@inline
def _capped_ratio(allowed: float, wanted: float) -> float:
    return allowed / wanted if 0 <= allowed < wanted else 1.0


@inline
def _pack(row: Floats, packed: Packed, at: int) -> None:
    bound = splat(0.0)
    for d in range(0, len(row), LANES):
        bound = max_abs(bound, load(row, d))
    scale = max_lane(bound) / np.float32(LARGEST)
    inverse = splat(np.float32(1) / scale if scale > _TINY else np.float32(0))
    for d in range(0, len(row), LANES):
        store_nibbles(packed, at * packed.strides[0] + d // 2, inverse * load(row, d))
    packed[at, -1] = scale


@inline
def _unpack(packed: Packed, at: int, d: int) -> Floats:
    """Return the SIMD vector that starts at dimension d of a packed row."""
    nibbles = load_nibbles(packed, at * packed.strides[0] + d // 2)
    return splat(packed[at, -1]) * nibbles  # type: ignore[no-any-return]


@inline
def _prefetch_ahead(matrix: Floats, rows: Ids, at: int) -> None:
    start = rows[min(at + _AHEAD, len(rows) - 1)] * matrix.shape[1]
    for d in range(0, matrix.shape[1], 16):
        prefetch(matrix, start + d)


@kernel
def propose(rows: Ids, changes: Packed, own: Floats, agreed: Floats) -> None:
    """Pack the differences between some of a replica's own rows and the agreed rows."""
    width = own.shape[1]
    change = np.empty(width, np.float32)
    for at in range(len(rows)):
        _prefetch_ahead(own, rows, at)
        _prefetch_ahead(agreed, rows, at)
        start = rows[at] * width
        for d in range(0, width, LANES):
            store(change, d, load(own, start + d) - load(agreed, start + d))
        _pack(change, changes, at)


@kernel
def _combine(
    proposals: Packed, steps: Packed, first: int, end: int, axis: Floats, max_gain: float
) -> None:
    """`proposals` has each replica's changes to the rows of `steps`, one replica after another."""
    width = len(axis)
    sums = np.zeros(width, np.float32)
    for at in range(first, end):
        each, together, along, each_along = splat(0.0), splat(0.0), 0.0, 0.0
        for place in range(at, len(proposals), len(steps)):
            products = splat(0.0)
            for d in range(0, width, LANES):
                change = _unpack(proposals, place, d)
                store(sums, d, load(sums, d) + change)
                each, products = fma(change, change, each), fma(change, load(axis, d), products)
            length = total(products)
            along, each_along = along + length, each_along + length * length
        for d in range(0, width, LANES):
            together = fma(load(sums, d), load(sums, d), together)
        across = _capped_ratio(
            max_gain * (total(each) - each_along), total(together) - along * along
        )
        correction = splat((_capped_ratio(each_along, along * along) - across) * along)
        for d in range(0, width, LANES):
            store(sums, d, fma(correction, load(axis, d), splat(across) * load(sums, d)))
        _pack(sums, steps, at)
        for d in range(0, width, LANES):
            store(sums, d, splat(0.0))


@kernel
def reconcile(rows: Ids, steps: Packed, changes: Packed, own: Floats) -> None:
    """In a replica's own rows, replace the changes that it proposed with the combined steps.

    The rows keep what the replica has learned since, and what rounding left out of `changes`.
    """
    width = own.shape[1]
    for at in range(len(rows)):
        _prefetch_ahead(own, rows, at)
        start = rows[at] * width
        for d in range(0, width, LANES):
            correction = _unpack(steps, at, d) - _unpack(changes, at, d)
            store(own, start + d, load(own, start + d) + correction)


@kernel
def apply_steps(rows: Ids, steps: Packed, agreed: Floats) -> None:
    """Move a copy of the agreed rows by their steps."""
    width = agreed.shape[1]
    for at in range(len(rows)):
        _prefetch_ahead(agreed, rows, at)
        start = rows[at] * width
        for d in range(0, width, LANES):
            store(agreed, start + d, load(agreed, start + d) + _unpack(steps, at, d))
