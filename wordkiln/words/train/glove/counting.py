"""Count shards of the text into runs of entries, then sum the runs one stripe at a time."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from wordkiln.jit.arrays import Counts, Ids
from wordkiln.words.train.kernels.cooccurrence import ENTRY_BYTES, count_pairs, merge

Shard = tuple[Ids, tuple[int, int]]
Run = tuple[Counts, Counts]


@dataclass(frozen=True)
class Counter:
    window: int
    size: int
    """The number of words in the vocabulary."""
    stripes: int
    task_entries: int
    """The most entries that one task should hold."""

    def shard_starts(self, length: int) -> range:
        return range(0, length, max(self.window, self.task_entries // self.window))

    def shards(self, ids: Ids) -> Iterator[Shard]:
        """Yield the shards, each with a window of context on both sides of its own words."""
        starts = self.shard_starts(len(ids))
        for start in starts:
            margin = min(start, self.window)
            text = np.array(ids[start - margin : start + starts.step + self.window])
            yield text, (margin, margin + starts.step)

    def count(self, shard: Shard) -> Run:
        return count_pairs(*shard, self.window, self.size, self.stripes)


class Runs:
    """The shards' counts, all in one file so that they never reach the limit on open files."""

    def __init__(self, counter: Counter, file: IO[bytes]) -> None:
        self._counter, self._file = counter, file
        self._bounds: list[Counts] = []
        self._lock = threading.Lock()

    def append(self, run: Run) -> None:
        entries, bounds = run
        self._bounds.append(self._file.tell() + bounds * ENTRY_BYTES)
        self._file.write(entries.ravel().data)

    def stripe(self, stripe: int) -> Counts:
        """A stripe's entries, summed over the whole text. Several threads may call this."""
        counter = self._counter
        parts: list[Counts] = []
        waiting = 0
        for bounds in self._bounds:
            with self._lock:
                self._file.seek(bounds[stripe])
                data = self._file.read(bounds[stripe + 1] - bounds[stripe])
            parts.append(np.frombuffer(data, np.int64).reshape(-1, 2))
            waiting += len(parts[-1])
            if (
                waiting > max(counter.task_entries // 4, len(parts[0]))
                or bounds is self._bounds[-1]
            ):
                parts = [merge(np.concatenate(parts), stripe, counter.size, counter.stripes)]
                waiting = 0
        return parts[0]
