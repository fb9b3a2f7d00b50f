"""Matrices as a version stores them: in float32, or in 8 bits with a scale for each row."""

import math
from typing import Any, Literal, Self

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Bytes, Floats, read_only
from wordkiln.vectors.kernels.matrix_rows import Parts
from wordkiln.vectors.kernels.upper_bounds import GROUP, TILE

Storage = Literal["float32", "int8"]

_NUMBERS_PER_BLOCK = 1 << 17
_CACHE_LINE = 64
_FLOAT32 = np.finfo(np.float32)


class Int8Rows:
    """An 8-bit matrix. Indexing gives float32 rows, and `np.asarray` the whole matrix.

    A row's largest number is 127 times its scale. The codes lie as search scans them (see
    `kernels.matrix_rows`), so one copy serves for lookups, pooling and search.
    """

    def __init__(self, codes: Bytes, scales: Floats, dim: int) -> None:
        self.codes, self.scales = codes, scales
        self.shape = len(scales), dim

    @classmethod
    def of(cls, matrix: "Matrix") -> Self:
        size, dim = matrix.shape
        codes, scales = empty_codes(size, dim), np.empty(size, np.float32)
        for block in blocks(size, dim):
            rows = matrix[block]
            scale = (np.abs(rows).max(axis=1) / 127).clip(max=_FLOAT32.max / 127.001)
            scales[block] = scale = np.where(scale < _FLOAT32.tiny, 0, scale)
            put_codes(codes, block, np.rint(rows / np.where(scale > 0, scale, 1)[:, None]))
        return cls(codes, scales, dim)

    def __len__(self) -> int:
        return len(self.scales)

    def __getitem__(self, rows: int | slice | list[int] | Array) -> Floats:
        chosen: Any = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        scales = self.scales[chosen]
        tiles, lanes = np.divmod(np.mod(chosen, max(len(self), 1)), TILE)
        groups = np.ascontiguousarray(self.codes.view(np.uint32)[tiles, :, lanes, 0])
        numbers = groups.view(np.uint8)[..., : self.shape[1]].astype(np.float32)
        numbers -= 128
        numbers *= scales[..., None]
        return numbers

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        matrix = np.empty(self.shape, dtype or np.float32)
        for block in blocks(*self.shape):
            matrix[block] = self[block]
        return matrix


Matrix = Floats | Int8Rows


def first_rows(matrix: Matrix, limit: int | None) -> Matrix:
    """Return `matrix[:limit]`, without decoding it."""
    if isinstance(matrix, Int8Rows):
        return Int8Rows(matrix.codes, matrix.scales[:limit], matrix.shape[1])
    return matrix[:limit]


def store_matrix(name: str, matrix: Matrix, storage: Storage) -> dict[str, Array]:
    if storage == "float32":
        return {name: np.ascontiguousarray(matrix, np.float32)}
    rows = matrix if isinstance(matrix, Int8Rows) else Int8Rows.of(matrix)
    width = np.array([rows.shape[1]], np.int64)
    return {f"{name}_codes": rows.codes, f"{name}_scales": rows.scales, f"{name}_width": width}


def has_matrix(name: str, arrays: Arrays) -> bool:
    return name in arrays or f"{name}_codes" in arrays


def open_matrix(name: str, arrays: Arrays) -> Matrix:
    if name in arrays:
        return arrays[name]
    width = int(arrays[f"{name}_width"][0])
    return Int8Rows(arrays[f"{name}_codes"], arrays[f"{name}_scales"], width)


def kernel_parts(matrix: Matrix) -> Parts:
    """Return a matrix of either storage as one type, so that one compiled kernel serves both."""
    none = read_only(np.empty(0, np.float32))
    if isinstance(matrix, Int8Rows):
        return none, read_only(matrix.codes).ravel(), read_only(matrix.scales), matrix.shape[1]
    return read_only(matrix).ravel(), read_only(np.empty(0, np.uint8)), none, matrix.shape[1]


def blocks(size: int, dim: int) -> list[slice]:
    """Return blocks of whole tiles, each small enough to stay in the cache."""
    step = TILE * max(1, _NUMBERS_PER_BLOCK // (TILE * dim))
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


def codes_shape(size: int, dim: int) -> tuple[int, int, int, int]:
    return -(-size // TILE), -(-dim // GROUP), TILE, GROUP


def empty_codes(size: int, dim: int) -> Bytes:
    return aligned_bytes(*codes_shape(size, dim))


def aligned_bytes(*shape: int) -> Bytes:
    """Return bytes that start on a cache line, so that no load of a scan straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].reshape(shape)


def put_codes(codes: Bytes, block: slice, rounded: Array) -> None:
    """Lay one of the `blocks` into its tiles, padded with the code for zero."""
    size, dim = rounded.shape
    tiles, groups, _, _ = codes_shape(size, dim)
    padded = np.full((tiles * TILE, groups * GROUP), 128, np.uint8)
    padded[:size, :dim] = rounded + 128
    packed = padded.view(np.uint32).reshape(tiles, TILE, groups).transpose(0, 2, 1)
    codes[block.start // TILE :][:tiles].view(np.uint32)[..., 0] = packed
