"""Checking the arrays of an untrusted version, since kernels have no bounds checks of their own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from wordkiln.arrays import Array, Arrays, Bytes, Counts
from wordkiln.errors import InvalidInput

# The squares of a row's numbers must still add up to a float32.
MAX_MAGNITUDE = 1e15


class ArrayCheck:
    """Each method returns the array that it checked, or raises InvalidInput.

    In a shape, None is any length. `finish` refuses any array that was never asked for, so a new
    array cannot be stored without a check of its own.
    """

    def __init__(self, arrays: Arrays, prefix: str = "", seen: set[str] | None = None) -> None:
        self._arrays = arrays
        self._prefix = prefix
        self._seen = set() if seen is None else seen

    def under(self, prefix: str) -> "ArrayCheck":
        """The same check, for the arrays whose names start with `prefix`."""
        return ArrayCheck(self._arrays, self._prefix + prefix, self._seen)

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._arrays

    def array(self, name: str, dtype: DTypeLike, *shape: int | None, finite: bool = True) -> Array:
        self.require(name in self, name, "is missing")
        array = self._arrays[self._prefix + name]
        self._seen.add(self._prefix + name)
        self.require(array.dtype == dtype, name, f"must hold {np.dtype(dtype)}, not {array.dtype}")
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        self.require(fits, name, f"must have the shape {shape}, not {array.shape}")
        if finite and array.dtype.kind == "f" and array.size:
            bounded = -MAX_MAGNITUDE <= float(array.min()) <= float(array.max()) <= MAX_MAGNITUDE
            self.require(bounded, name, f"must hold finite numbers within ±{MAX_MAGNITUDE:g}")
        return array

    def integers(
        self, name: str, dtype: DTypeLike, *shape: int | None, below: int = 2**62, least: int = 0
    ) -> Array:
        """Indices or counts."""
        array = self.array(name, dtype, *shape)
        within = not array.size or least <= int(array.min()) <= int(array.max()) < below
        self.require(within, name, f"must hold numbers from {least} to {below - 1}")
        return array

    def offsets(self, name: str, count: int | None, total: int, *, step: int = 0) -> Counts:
        """The bounds of `count` runs, each at least `step` long, that cover `total` items."""
        length = None if count is None else count + 1
        bounds = self.integers(name, np.int64, length, below=total + 1)
        covers = len(bounds) and bounds[0] == 0 and bounds[-1] == total
        rises = covers and (np.diff(bounds) >= step).all()
        self.require(rises, name, f"must rise from 0 to {total}")
        return bounds

    def strings(self, name: str, bounds: str, count: int | None = None) -> tuple[Bytes, Counts]:
        """UTF-8, and the bounds that cut it into whole characters."""
        text = self.text(name)
        starts = self.offsets(bounds, count, len(text))
        whole = (text[starts[starts < len(text)]] & 0xC0 != 0x80).all()
        self.require(whole, bounds, "must not cut a character in two")
        return text, starts

    def text(self, name: str) -> Bytes:
        text = self.array(name, np.uint8, None)
        try:
            str(text.data, "utf-8")
        except UnicodeError:
            self.require(False, name, "must be UTF-8")
        return text

    def require(self, holds: Any, name: str, rule: str) -> None:
        if not holds:
            raise InvalidInput(f"{self._prefix}{name} {rule}. Save the model again, and push that.")

    def unchecked(self) -> Iterator[tuple[str, Array]]:
        for name, array in self._arrays.items():
            if name.startswith(self._prefix) and name not in self._seen:
                yield name.removeprefix(self._prefix), array

    def finish(self) -> None:
        for name, _ in self.unchecked():
            self.require(False, name, "is no array of such a model")
