"""String interning: a growable table (`Interner`) and a frozen, storable one (`StringTable`)."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Counts, Ids
from wordkiln.jit.interning import intern, rehash
from wordkiln.jit.strings import Table, fill_slots, find_all, join_entries, join_spans
from wordkiln.text.streams import Spans, as_stream, as_tokens

_PARTS = ("text", "bounds", "slots")


class StringTable:
    """A fixed set of numbered strings. Kernels take its `parts`."""

    def __init__(self, parts: Table) -> None:
        # Numba compiles anew for read-only arrays, which mapped ones are.
        for part in parts:
            part.flags.writeable = False
        self.parts = parts

    @classmethod
    def of(cls, strings: Iterable[str]) -> "StringTable":
        return Interner.of(Spans.of(as_stream(strings))).finish()

    @classmethod
    def of_distinct(cls, spans: Spans) -> Self:
        """Build a table from strings that are distinct and not empty."""
        size = len(spans.starts)
        bounds = np.zeros(size + 1, np.int64)
        np.cumsum(spans.ends - spans.starts + 1, out=bounds[1:])
        parts = join_spans(*spans), bounds, np.zeros(_slots_for(size), np.int64)
        fill_slots(parts, np.empty(size, np.int32))
        return cls(parts)

    @classmethod
    def from_arrays(cls, name: str, arrays: Arrays) -> Self:
        text, bounds, slots = (arrays[f"{name}_{part}"] for part in _PARTS)
        return cls((text, bounds, slots))

    def arrays(self, name: str) -> dict[str, Array]:
        parts: tuple[Array, ...] = self.parts
        return {f"{name}_{part}": array for part, array in zip(_PARTS, parts, strict=True)}

    def __len__(self) -> int:
        return len(self.parts[1]) - 1

    def find(self, spans: Spans) -> Ids:
        return find_all(self.parts, *spans)

    def strings(self) -> list[str]:
        return as_tokens(self.parts[0])

    def select(self, ids: Counts) -> list[str]:
        return as_tokens(join_entries(self.parts, ids))


class Interner:
    """A growable table that numbers strings in the order in which they are first seen."""

    def __init__(self, capacity: int = 1) -> None:
        slots = _slots_for(capacity)
        self._text = np.empty(8 * slots, np.uint8)
        self._bounds = np.zeros(slots // 2 + 1, np.int64)
        self._slots = np.zeros(slots, np.int64)
        self._size = 0

    @classmethod
    def of(cls, spans: Spans) -> Self:
        interner = cls(len(spans.starts))
        interner.add(spans)
        return interner

    def __len__(self) -> int:
        return self._size

    @property
    def bytes_used(self) -> int:
        """The memory that the strings use, counting an offset and two hash slots for each."""
        return int(self._bounds[self._size]) + 24 * self._size

    def add(self, spans: Spans) -> Ids:
        source, starts, ends = spans
        ids = np.empty(len(starts), np.int32)
        done = 0
        while True:
            table = (self._text, self._bounds, self._slots)
            added, self._size = intern(
                table, self._size, source, starts[done:], ends[done:], ids[done:]
            )
            done += added
            if done == len(ids):
                return ids
            self._grow()

    def spans(self) -> Spans:
        bounds = self._bounds[: self._size + 1]
        return Spans(self._text[: bounds[-1]], bounds[:-1], bounds[1:] - 1)

    def close(self) -> Spans:
        """Free the hash slots and return the strings. Nothing can be added afterwards."""
        del self._slots
        return self.spans()

    def finish(self) -> StringTable:
        """Return the strings added so far as a `StringTable`."""
        return StringTable.of_distinct(self.spans())

    def _grow(self) -> None:
        if self._size + 1 < len(self._bounds):
            self._text = enlarged(self._text, 4 * len(self._text))
            return
        self._bounds = enlarged(self._bounds, len(self._slots) + 1)
        slots, self._slots = self._slots, np.zeros(2 * len(self._slots), np.int64)
        rehash(slots, self._slots)


def _slots_for(strings: int) -> int:
    return 2 << (max(strings, 1) - 1).bit_length()


def enlarged(array: Array, length: int) -> Array:
    """Return a zero-padded copy. The padding takes no memory until it is written."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
