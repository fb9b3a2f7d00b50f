"""Threads for the queries that are too long for the event loop."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from wordkiln.errors import Overloaded

Result = TypeVar("Result")

MAX_WAIT_SECONDS = 1.0


class Pool:
    """Sheds by waiting time, since no queue length suits both light and heavy work."""

    def __init__(self, threads: int) -> None:
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix="query")
        self._free = asyncio.Semaphore(threads)
        self._waiting_since: dict[object, float] = {}  # oldest first

    async def run(self, work: Callable[[], Result]) -> Result:
        now = time.monotonic()
        if now - next(iter(self._waiting_since.values()), now) > MAX_WAIT_SECONDS:
            raise Overloaded("The service has more work than it can do. Try again in a second.")
        ticket = object()
        self._waiting_since[ticket] = now
        try:
            await self._free.acquire()
        finally:
            del self._waiting_since[ticket]
        try:
            return await asyncio.wrap_future(self._executor.submit(copy_context().run, work))
        finally:
            self._free.release()

    def close(self) -> None:
        self._executor.shutdown()
