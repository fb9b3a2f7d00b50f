"""Mapping a pure function over shards, on threads or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

Shard = TypeVar("Shard")
Result = TypeVar("Result")

# One thread reads and one merges, so more than this would only wait, each holding a block.
_MAX_THREADS = 32

# Once a block of this size has been freed, glibc keeps twice as much for reuse. Until then it would
# return each shard's arrays to the system, and the next shard would pay for fresh pages.
np.empty(2**24, np.uint8)


class Mapper(Protocol):
    def __call__(
        self, function: Callable[[Shard], Result], shards: Iterable[Shard]
    ) -> Iterator[Result]:
        """Yield results in order, as `map` does, and prefetch only a few shards."""


@dataclass(frozen=True)
class Threads:
    count: int

    def __call__(
        self, function: Callable[[Shard], Result], shards: Iterable[Shard]
    ) -> Iterator[Result]:
        """Read shards on a separate thread, so that decompression overlaps the workers' work."""
        source, count = iter(shards), min(self.count, _MAX_THREADS)
        with ThreadPoolExecutor(count) as workers, ThreadPoolExecutor(1) as reader:

            def start_next() -> Future[Result] | None:
                return next((workers.submit(function, shard) for shard in source), None)

            ahead = deque(reader.submit(start_next) for _ in range(count + 1))
            try:
                while running := ahead.popleft().result():
                    ahead.append(reader.submit(start_next))
                    yield running.result()
            finally:
                reader.shutdown(cancel_futures=True)
                workers.shutdown(cancel_futures=True)
