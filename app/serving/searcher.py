"""Batching the waiting requests, so that one pass over a matrix or an encoder answers them all."""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol, TypeVar

from app.serving.pool import BUSY, MAX_WAIT_SECONDS
from wordkiln.errors import Overloaded

Search = TypeVar("Search", contravariant=True)
Hits = TypeVar("Hits")


class Searchable(Protocol[Search, Hits]):
    """Word vectors, an index, or an encoder."""

    def search(self, searches: Sequence[Search], /) -> list[Hits] | Callable[[], list[Hits]]:
        """Return the hits, or a function that finishes the work after the pass."""


class _Waiting(NamedTuple):
    searched: Searchable[Any, Any]
    searches: Sequence[Any]
    future: asyncio.Future[list[Any]]


class Searcher:
    """Runs searches off the event loop. It never waits to fill a batch: the searches that arrive
    during one pass make up the next. With several threads, each takes its share of them."""

    def __init__(self, threads: int = 1) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: SimpleQueue[_Waiting | None] = SimpleQueue()
        self._finisher = ThreadPoolExecutor(1, thread_name_prefix="search-finish")
        self._finishing: Future[None] | None = None
        self._unanswered: dict[asyncio.Future[list[Any]], float] = {}  # The oldest is first.
        self._threads = [
            threading.Thread(target=self._work, name="search", daemon=True) for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def search(
        self, searched: Searchable[Search, Hits], searches: Sequence[Search]
    ) -> asyncio.Future[list[Hits]]:
        now = time.monotonic()
        waited = now - next(iter(self._unanswered.values()), now)
        if waited > MAX_WAIT_SECONDS and not self._queue.empty():
            raise Overloaded(BUSY)
        future: asyncio.Future[list[Hits]] = self._loop.create_future()
        self._unanswered[future] = now
        self._queue.put(_Waiting(searched, searches, future))
        return future

    def close(self) -> None:
        self._queue.put(None)
        for thread in self._threads:
            thread.join()
        self._finisher.shutdown()

    def _work(self) -> None:
        while self._answer_waiting():
            pass
        self._queue.put(None)  # The next thread ends too.

    def _answer_waiting(self) -> bool:
        taken = [self._queue.get()]
        with suppress(Empty):
            while len(taken) < len(self._unanswered) / len(self._threads):
                taken.append(self._queue.get_nowait())
        batches = defaultdict(list)
        for waiting in filter(None, taken):
            batches[waiting.searched].append(waiting)
        for searched, batch in batches.items():
            searches = [each for one in batch for each in one.searches]
            self._answer(batch, partial(searched.search, searches))
        return None not in taken

    def _answer(self, batch: list[_Waiting], work: Callable[[], Any]) -> None:
        try:
            outcome = work()
        except Exception as error:
            outcome = error
        if not callable(outcome):
            self._loop.call_soon_threadsafe(self._deliver, batch, outcome)
            return
        # One batch is finished during the next pass. More would only make the batches smaller.
        if self._finishing:
            self._finishing.result()
        self._finishing = self._finisher.submit(self._answer, batch, outcome)

    def _deliver(self, batch: list[_Waiting], outcome: list[Any] | Exception) -> None:
        hits = iter(() if isinstance(outcome, Exception) else outcome)
        for _, searches, future in batch:
            own = list(islice(hits, len(searches)))
            del self._unanswered[future]
            if future.cancelled():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(own)
