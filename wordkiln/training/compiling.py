"""Telling a monitor when the job is waiting for the compiler."""

from contextlib import AbstractContextManager
from typing import Any

from numba.core.event import Listener, install_listener

from wordkiln.core.context import Monitor


def reporting_compilation(monitor: Monitor) -> AbstractContextManager[Any]:
    """Report compilation to the monitor. A kernel that is loaded from the cache is not reported."""
    listening: AbstractContextManager[Any] = install_listener("numba:compile", _Reporter(monitor))
    return listening


class _Reporter(Listener):  # type: ignore[misc]
    """A listener that counts nested compiles. Numba's lock lets one thread compile at a time."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._depth = 0

    def on_start(self, event: Any) -> None:
        self._depth += 1
        self._monitor.compiling(True)

    def on_end(self, event: Any) -> None:
        self._depth = max(0, self._depth - 1)
        self._monitor.compiling(self._depth > 0)
