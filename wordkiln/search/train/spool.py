"""Arrays that are built on disk, so that memory does not grow with the text."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from numpy.typing import DTypeLike

from wordkiln.jit.arrays import Array, Counts


class Spool:
    """An array that grows at its end."""

    def __init__(self, scratch: Path, dtype: DTypeLike) -> None:
        self._path = Path(mkdtemp(dir=scratch), "array")
        self._path.touch()
        self._dtype = np.dtype(dtype)
        self.size = 0

    def append(self, values: Array) -> None:
        with self._path.open("ab") as file:
            file.write(np.ascontiguousarray(values, self._dtype).ravel().data)
        self.size += values.size

    def array(self, *, writable: bool = False) -> Array:
        """Return the array so far, memory-mapped."""
        if self.size:
            return np.asarray(np.memmap(self._path, self._dtype, "r+" if writable else "r"))
        return np.frombuffer(bytearray() if writable else b"", self._dtype)


class RaggedSpool:
    """Rows of any length: row i is `values[bounds[i]:bounds[i + 1]]`."""

    def __init__(self, scratch: Path, dtype: DTypeLike) -> None:
        self.values = Spool(scratch, dtype)
        self.bounds = Spool(scratch, np.int64)
        self.bounds.append(np.zeros(1))

    def append(self, values: Array, sizes: Counts) -> None:
        self.bounds.append(self.values.size + np.cumsum(sizes))
        self.values.append(values)


def zeros_on_disk(scratch: Path, size: int, dtype: DTypeLike) -> Array:
    """Return mapped zeros, written out so that a full disk is an error now and not SIGBUS later."""
    spool, step = Spool(scratch, dtype), 1 << 22
    for start in range(0, size, step):
        spool.append(np.zeros(min(step, size - start), dtype))
    return spool.array(writable=True)


def row_ranges(bounds: Counts, size: int = 1 << 20) -> Iterator[tuple[int, int]]:
    """Split the rows that `bounds` describes into ranges of about `size` values."""
    first = 0
    while first < len(bounds) - 1:
        last = min(int(bounds.searchsorted(bounds[first] + size)), len(bounds) - 1)
        yield first, last
        first = last
