"""One pass over a matrix answers every search that is waiting for it."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol, TypeVar

Search = TypeVar("Search", contravariant=True)
Hits = TypeVar("Hits")


class Searchable(Protocol[Search, Hits]):
    """Word vectors, or an index."""

    def search(self, searches: Sequence[Search], /) -> list[Hits]: ...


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
            outcome: list[Any] | Exception
            try:
                outcome = searched.search([each for one in batch for each in one.searches])
            except Exception as error:
                outcome = error
            self._loop.call_soon_threadsafe(_deliver, batch, outcome)
        return None not in taken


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
