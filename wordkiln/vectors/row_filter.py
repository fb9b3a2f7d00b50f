"""The rows that a search may answer with."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from wordkiln.jit.arrays import Array, Counts
from wordkiln.vectors.kernels.upper_bounds import TILE

# Scanning a tile's 8-bit codes takes about as long as fetching this many float32 rows.
_ROWS_PER_TILE = 6


class RowFilter:
    """The rows that may be hits, as a mask or a list. Either is computed from the other."""

    def __init__(self, size: int) -> None:
        self.size = size

    @classmethod
    def of_mask(cls, mask: Array) -> Self:
        """Return the filter of a mask that has a truth value for every row."""
        allowed = cls(len(mask))
        allowed.bits = _packed(mask)
        return allowed

    @classmethod
    def of_rows(cls, rows: Sequence[int] | Array, size: int) -> Self:
        """Return the filter of some of `size` rows, in any order. Invalid rows are ignored."""
        allowed, ordered = cls(size), np.sort(rows).astype(np.int64)
        ordered = ordered[slice(*ordered.searchsorted((0, size)))]
        is_new = np.ones(len(ordered), bool)
        np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
        allowed.rows = ordered[is_new]
        return allowed

    @cached_property
    def rows(self) -> Counts:
        """The allowed rows, in rising order."""
        return np.flatnonzero(np.unpackbits(self.bits.view(np.uint8), bitorder="little").view(bool))

    @cached_property
    def bits(self) -> Counts:
        """A number for each tile, with a bit for each of its rows."""
        mask = np.zeros(self.size, bool)
        mask[self.rows] = True
        return _packed(mask)

    @cached_property
    def is_scattered(self) -> bool:
        """Whether fetching the rows one by one beats scanning the tiles that hold them."""
        if "rows" in vars(self):
            tiles = self.rows // TILE
            rows, used = len(tiles), 1 + np.count_nonzero(tiles[1:] != tiles[:-1])
        else:
            rows = int(np.bitwise_count(self.bits.view(np.uint64)).sum())
            used = np.count_nonzero(self.bits)
        return bool(rows <= _ROWS_PER_TILE * used)


def _packed(mask: Array) -> Counts:
    bits = np.zeros(-(-len(mask) // TILE), np.int64)
    packed = np.packbits(mask, bitorder="little")
    bits.view(np.uint8)[: len(packed)] = packed
    return bits
