"""Reading one row of a stored matrix, which is float32 or 8-bit.

The 8-bit layout is the one that search scans (see `upper_bounds`): number j of row r is
`(codes[r // TILE, j // GROUP, r % TILE, j % GROUP] - 128) * scales[r]`.
"""

from typing import Any

import numpy as np
from numba import types

from wordkiln.jit.arrays import Bytes, Floats
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, fma, intrinsic, load, prefetch_read, splat, store
from wordkiln.vectors.kernels.upper_bounds import GROUP, TILE

Parts = tuple[Floats, Bytes, Floats, int]
"""A matrix: its flat float32 numbers, or else its flat codes and scales; and its row width."""

_FLOATS_PER_LINE = 16


@inline
def prefetch_row(matrix: Parts, row: int) -> None:
    """Prefetch a float32 row."""
    numbers, _, scales, dim = matrix
    if not len(scales):
        for at in range(0, dim, _FLOATS_PER_LINE):
            prefetch_read(numbers, row * dim + at)
        prefetch_read(numbers, row * dim + dim - 1)


@inline
def add_row(matrix: Parts, row: int, weight: np.float32, sums: Floats) -> None:
    """sums += weight * row. `sums` is padded to whole vectors."""
    numbers, codes, scales, dim = matrix
    if len(scales):
        first, factor = _first_code(row, dim), weight * scales[row]
        for group in range((dim + GROUP - 1) // GROUP):
            # All four are read before any is written, so that they become one short vector.
            at, to = first + group * TILE * GROUP, group * GROUP
            a, b = _code(codes, at) * factor, _code(codes, at + 1) * factor
            c, d = _code(codes, at + 2) * factor, _code(codes, at + 3) * factor
            sums[np.uint64(to)] += a
            sums[np.uint64(to + 1)] += b
            sums[np.uint64(to + 2)] += c
            sums[np.uint64(to + 3)] += d
        return
    whole, weights = dim // LANES * LANES, splat(weight)
    for at in range(0, whole, LANES):
        store(sums, at, fma(load(numbers, row * dim + at), weights, load(sums, at)))
    for at in range(whole, dim):
        sums[np.uint64(at)] += weight * numbers[np.uint64(row * dim + at)]


@inline
def dot_row(matrix: Parts, row: int, directions: Floats, query: int) -> float:
    """The row's product with `directions[query]`, summed in float64."""
    numbers, codes, scales, dim = matrix
    result = 0.0
    if len(scales):
        first = _first_code(row, dim)
        for at in range(dim):
            code = _code(codes, first + at // GROUP * TILE * GROUP + at % GROUP)
            result = _add_in_any_order(result, code * directions[query, np.uint64(at)])
        return float(result * scales[row])
    for at in range(dim):
        product = numbers[np.uint64(row * dim + at)] * directions[query, np.uint64(at)]
        result = _add_in_any_order(result, product)
    return result


@intrinsic
def _add_in_any_order(_: Any, a: Any, b: Any) -> Any:
    """a + b, in a sum that LLVM may spread over the lanes of a vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=("reassoc",))

    return types.float64(types.float64, types.float64), emit


@inline
def _first_code(row: int, dim: int) -> int:
    groups = (dim + GROUP - 1) // GROUP
    return (row // TILE * groups * TILE + row % TILE) * GROUP


@inline
def _code(codes: Bytes, at: int) -> np.float32:
    return np.float32(codes[np.uint64(at)]) - np.float32(128)
