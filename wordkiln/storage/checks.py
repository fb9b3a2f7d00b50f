"""Checking the arrays of an untrusted version, since kernels have no bounds checks of their own."""

import codecs
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays, Bytes, Counts

# The sum of a row's squares must not overflow float32.
MAX_MAGNITUDE = 1e15

# Every `load` runs these checks. A block stays in the cache while it is read more than once.
_BLOCK_BYTES = 2**19


class ArrayCheck:
    """A validator whose methods return the array that they checked, or raise InvalidInput.

    In a shape, None matches any length. `finish` rejects any array that was never checked, so a new
    array cannot be stored without a check of its own.
    """

    def __init__(self, arrays: Arrays, prefix: str = "", seen: set[str] | None = None) -> None:
        self._arrays = arrays
        self._prefix = prefix
        self._seen = set() if seen is None else seen

    def under(self, prefix: str) -> "ArrayCheck":
        """Return a validator for the arrays whose names start with `prefix`."""
        return ArrayCheck(self._arrays, self._prefix + prefix, self._seen)

    def __contains__(self, name: object) -> bool:
        return f"{self._prefix}{name}" in self._arrays

    def array(
        self,
        name: str,
        dtype: DTypeLike,
        *shape: int | None,
        finite: bool = True,
        largest: float = MAX_MAGNITUDE,
    ) -> Array:
        self.require(name in self, name, "is missing")
        array = self._arrays[self._prefix + name]
        self._seen.add(self._prefix + name)
        if array.dtype != dtype:
            self.require(False, name, f"must hold {np.dtype(dtype)}, not {array.dtype}")
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        self.require(fits, name, f"must have the shape {shape}, not {array.shape}")
        if finite and array.dtype.kind == "f":
            bounded = _within(array, -largest, largest)
            self.require(bounded, name, f"must hold finite numbers within ±{largest:g}")
        return array

    def integers(
        self, name: str, dtype: DTypeLike, *shape: int | None, below: int = 2**62, least: int = 0
    ) -> Array:
        """Check an array of indices or counts, which must lie in `[least, below)`."""
        array = self.array(name, dtype, *shape)
        within = _within(array, least, int(below) - 1)
        self.require(within, name, f"must hold numbers from {least} to {below - 1}")
        return array

    def offsets(self, name: str, count: int | None, total: int, *, step: int = 0) -> Counts:
        """Check the offsets of `count` ranges over `total` items. `step=1` forbids empty ranges."""
        length = None if count is None else count + 1
        bounds = self.array(name, np.int64, length)
        covers = len(bounds) and bounds[0] == 0 and bounds[-1] == total
        rises = covers and (np.greater if step else np.greater_equal)(bounds[1:], bounds[:-1]).all()
        self.require(rises, name, f"must rise from 0 to {total}")
        return bounds

    def strings(self, name: str, bounds: str, count: int | None = None) -> tuple[Bytes, Counts]:
        """Check UTF-8 text and its string offsets, which must fall on character boundaries."""
        text = self.text(name)
        starts = self.offsets(bounds, count, len(text))
        whole = (text.take(starts[: starts.searchsorted(len(text))]) & 0xC0 != 0x80).all()
        self.require(whole, bounds, "must not split a character")
        return text, starts

    def text(self, name: str) -> Bytes:
        text = self.array(name, np.uint8, None)
        try:
            decoder = codecs.getincrementaldecoder("utf-8")()
            for block in _blocks(text):
                decoder.decode(b" " if block.max() < 0x80 else block.tobytes())  # ASCII is valid.
            decoder.decode(b"", final=True)
        except UnicodeError:
            self.require(False, name, "must be UTF-8")
        return text

    def hash_table(self, name: str, mask: int, size: int) -> None:
        """Check that each slot is 0 (free), or has a number from 1 to `size` under `mask`."""
        slots = self.array(name, np.int64, None)
        filled, in_range = 0, True
        for block in _blocks(slots):
            numbers, used = block & mask, int(np.count_nonzero(block))
            in_range = in_range and np.count_nonzero(numbers) == used and numbers.max() <= size
            filled += used
        # Probing ends only at a free slot, and wraps round by a mask.
        can_probe = len(slots).bit_count() == 1 and 2 * filled <= len(slots)
        self.require(can_probe and in_range, name, "must be a half-empty table of its keys")

    def require(self, holds: Any, name: str, rule: str) -> None:
        if not holds:
            raise InvalidInput(f"{self._prefix}{name} {rule}. Get a sound copy of the model.")

    def unchecked(self) -> Iterator[tuple[str, Array]]:
        for name, array in self._arrays.items():
            if name.startswith(self._prefix) and name not in self._seen:
                yield name.removeprefix(self._prefix), array

    def finish(self) -> None:
        for name, _ in self.unchecked():
            self.require(False, name, "is no array of such a model")


def _within(array: Array, least: float, most: float) -> bool:
    """Return whether every number lies in `[least, most]`. NaN does not."""
    return all(
        least <= block.min().item() <= block.max().item() <= most for block in _blocks(array)
    )


def _blocks(array: Array) -> Iterator[Array]:
    flat, step = array.reshape(-1), _BLOCK_BYTES // array.itemsize
    return (flat[start : start + step] for start in range(0, len(flat), step))
