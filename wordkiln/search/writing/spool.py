"""Arrays that grow on disk, so that memory does not grow with the text, or else in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from wordkiln.core.context import Monitor, Progress
from wordkiln.jit.arrays import Array, Counts, read_only
from wordkiln.storage import mapping


@dataclass(frozen=True)
class Workspace:
    """Where and how a segment is written. By default it is in memory, on the caller's thread."""

    scratch: Path | None = None
    monitor: Monitor = field(default_factory=Monitor)
    mapper: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] = map

    def report(self, stage: str, fraction: float) -> None:
        self.monitor.report(Progress(stage, fraction))


class Spool:
    """An array that grows at its end."""

    def __init__(self, scratch: Path | None, dtype: DTypeLike) -> None:
        self._path = Path(mkdtemp(dir=scratch), "array") if scratch and mapping.KEEPS_MAPS else None
        self._held, self._dtype = bytearray(), dtype
        self.size = 0

    def append(self, values: Array) -> None:
        content = np.ascontiguousarray(values, self._dtype).ravel().data
        if self._path:
            with self._path.open("ab") as file:
                file.write(content)
        else:
            self._held += content
        self.size += values.size

    def array(self, *, writable: bool = False) -> Array:
        """Return the array. Nothing may be appended afterwards."""
        if self._path and self.size:
            return np.asarray(np.memmap(self._path, self._dtype, "r+" if writable else "r"))
        values = np.frombuffer(self._held, self._dtype)
        return values if writable else read_only(values)


class RaggedSpool:
    """Rows of any length: row i is `values[bounds[i]:bounds[i + 1]]`."""

    def __init__(self, scratch: Path | None, dtype: DTypeLike) -> None:
        self.values = Spool(scratch, dtype)
        self.bounds = Spool(scratch, np.int64)
        self.bounds.append(np.zeros(1))

    def append(self, values: Array, sizes: Counts) -> None:
        self.bounds.append(self.values.size + np.cumsum(sizes))
        self.values.append(values)


def zeros(scratch: Path | None, size: int, dtype: DTypeLike) -> Array:
    """Return zeros, written out so that a full disk is an error now and not SIGBUS later."""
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
