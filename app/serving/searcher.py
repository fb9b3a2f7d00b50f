"""Batching the waiting searches, so that one pass over a matrix answers them all."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol, TypeVar

Search = TypeVar("Search", contravariant=True)
Hits = TypeVar("Hits")


class Searchable(Protocol[Search, Hits]):
    """Word vectors, or an index."""

    def search(self, searches: Sequence[Search], /) -> list[Hits] | Callable[[], list[Hits]]:
        """Return the hits, or a function that finishes the work after the pass."""


class _Waiting(NamedTuple):
    searched: Searchable[Any, Any]
    searches: Sequence[Any]
    future: asyncio.Future[list[Any]]


class Searcher:
    """Runs searches off the event loop. It never waits to fill a batch: the searches that arrive
    during one pass make up the next."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: SimpleQueue[_Waiting | None] = SimpleQueue()
        self._finisher = ThreadPoolExecutor(1, thread_name_prefix="search-finish")
        self._finishing: Future[None] | None = None
        self._thread = threading.Thread(target=self._work, name="search", daemon=True)
        self._thread.start()

    def search(
        self, searched: Searchable[Search, Hits], searches: Sequence[Search]
    ) -> asyncio.Future[list[Hits]]:
        future: asyncio.Future[list[Hits]] = self._loop.create_future()
        self._queue.put(_Waiting(searched, searches, future))
        return future

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        self._finisher.shutdown()

    def _work(self) -> None:
        while self._answer_waiting():
            pass

    def _answer_waiting(self) -> bool:
        taken = [self._queue.get()]
        taken += [self._queue.get() for _ in range(self._queue.qsize())]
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
            self._loop.call_soon_threadsafe(_deliver, batch, outcome)
            return
        # One batch is finished during the next pass. More would only make the batches smaller.
        if self._finishing:
            self._finishing.result()
        self._finishing = self._finisher.submit(self._answer, batch, outcome)


def _deliver(batch: list[_Waiting], outcome: list[Any] | Exception) -> None:
    hits = iter(() if isinstance(outcome, Exception) else outcome)
    for _, searches, future in batch:
        own = list(islice(hits, len(searches)))
        if future.cancelled():
            continue
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(own)
