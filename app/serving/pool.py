"""Threads for the queries that are too long for the event loop.

Work starts in one of a few places. Once it has run for a slice of time, its next pause gives that
place up, and from then on it takes turns with the other long work. So a light query waits for a
slice, and not for whatever came before it to end.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from starlette.types import Receive

from app.errors import ClientGone
from wordkiln.errors import Overloaded, TooLarge
from wordkiln.runtime.pacing import PACER

Result = TypeVar("Result")

SLICE_SECONDS = 0.01
MAX_WAIT_SECONDS = 1.0
LONG_WORKS_PER_THREAD = 4
# How long work may keep its first place, and how long it waits for a turn. A turn's holder may be
# waiting for a lock that paused work holds, so no wait for a turn can be endless.
_PATIENCE_SECONDS = 0.25
BUSY = "The service has more work than it can do. Try again in a second."


class Pool:
    """A thread pool that sheds load by waiting time, since no queue length suits all work."""

    def __init__(self, threads: int, most_seconds: float) -> None:
        """Work is refused once it has used `most_seconds` of a core."""
        long_works = LONG_WORKS_PER_THREAD * threads
        self._executor = ThreadPoolExecutor(threads + long_works, thread_name_prefix="query")
        self._free = asyncio.Semaphore(threads)
        self._waiting_since: dict[object, float] = {}  # oldest first
        self._turns = _Turns(threads, long_works)
        self._most_seconds = most_seconds

    async def run(self, work: Callable[[], Result], receive: Receive) -> Result:
        """Run the work in a thread. It stops at its next pause if the client has gone."""
        loop = asyncio.get_running_loop()
        pacer = _Pacer(
            self._turns, self._most_seconds, lambda: loop.call_soon_threadsafe(self._free.release)
        )
        watching = loop.create_task(_stop_when_gone(receive, pacer))
        try:
            await self._take_a_place()
            running = self._executor.submit(copy_context().run, pacer.run, work)
            return await asyncio.shield(asyncio.wrap_future(running))
        finally:
            pacer.stopped = True
            watching.cancel()

    def close(self) -> None:
        self._executor.shutdown()

    async def _take_a_place(self) -> None:
        now = time.monotonic()
        if now - next(iter(self._waiting_since.values()), now) > MAX_WAIT_SECONDS:
            raise Overloaded(BUSY)
        ticket = object()
        self._waiting_since[ticket] = now
        try:
            await self._free.acquire()
        finally:
            del self._waiting_since[ticket]


class _Turns:
    """The queue of long-running work, of which the first `running` entries run."""

    def __init__(self, running: int, longest: int) -> None:
        self._running, self._longest = running, longest
        self._line: deque[object] = deque()
        self._moved = threading.Condition()

    def join(self, work: object) -> bool:
        """Put the work at the end of the queue. Return False if the queue is full."""
        with self._moved:
            self.leave(work)
            if len(self._line) == self._longest:
                return False
            self._line.append(work)
        return True

    def wait(self, work: object) -> None:
        with self._moved:
            self._moved.wait_for(lambda: self._line.index(work) < self._running, _PATIENCE_SECONDS)

    def leave(self, work: object) -> None:
        with self._moved:
            if work in self._line:
                self._line.remove(work)
                self._moved.notify_all()


class _Pacer:
    """The implementation of `pause` for one unit of work, timed by its thread's CPU clock."""

    def __init__(
        self, turns: _Turns, most_seconds: float, give_up_place: Callable[[], object]
    ) -> None:
        self.stopped = False
        self._turns, self._most_seconds = turns, most_seconds
        self._give_up_place: Callable[[], object] | None = give_up_place
        self._began = self._slice_began = 0.0

    def run(self, work: Callable[[], Result]) -> Result:
        PACER.set(self._pause)
        self._began = self._slice_began = time.thread_time()
        try:
            self._pause(0)
            return work()
        finally:
            self._turns.leave(self)
            self._leave_place()

    def _pause(self, seconds_ahead: float) -> None:
        now = time.thread_time()
        if now - self._began > self._most_seconds:
            raise TooLarge(
                f"The query has run for {self._most_seconds:g} seconds, which is far past its "
                "estimate. Send smaller batches, or raise WORDKILN_MAX_QUERY_SECONDS."
            )
        if now + seconds_ahead - self._slice_began > SLICE_SECONDS:
            self._slice_began = now
            if self._turns.join(self):
                self._leave_place()
                self._turns.wait(self)
            elif now + seconds_ahead - self._began > _PATIENCE_SECONDS:
                raise Overloaded(BUSY)
        if self.stopped:
            raise ClientGone("The client closed its connection.")

    def _leave_place(self) -> None:
        if self._give_up_place:
            self._give_up_place()
            self._give_up_place = None


async def _stop_when_gone(receive: Receive, pacer: _Pacer) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    pacer.stopped = True
