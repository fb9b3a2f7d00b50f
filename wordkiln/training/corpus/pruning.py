"""Keeping a table of counts within memory, by dropping its rarest entries when it is full."""

from typing import Protocol

import numpy as np

from wordkiln.core.context import Monitor
from wordkiln.jit.arrays import Array, Counts
from wordkiln.runtime.resources import available_memory


class Counted(Protocol):
    def counts(self) -> Counts: ...

    def keep_only(self, kept: Array) -> None: ...


def counting_memory() -> int:
    """Return the bytes for a table of counts. Growing and sorting one takes several times that."""
    return available_memory() // 8


class Pruner:
    def __init__(self, table: Counted) -> None:
        self._table = table
        self._memory = counting_memory()
        self._max_error = 0

    def make_room(self, bytes_used: int) -> None:
        """If the table is full, drop at least half of it."""
        if bytes_used > self._memory:
            counts = self._table.counts()
            floor = int(np.median(counts))
            self._table.keep_only(counts > floor)
            self._max_error += floor

    def warn_if_pruned(self, monitor: Monitor) -> None:
        if self._max_error:
            monitor.warn(
                "The text has more distinct words or terms than memory holds, so rare ones were "
                f"dropped and counts are approximate: each may be up to {self._max_error:,} too "
                "low. Give the trainer more memory for exact counts."
            )
