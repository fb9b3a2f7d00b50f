"""Waiting for the cluster in a way that still lets the job be stopped."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import ray

from wordkiln.core.context import Monitor, Progress, Snapshot

_POLL_SECONDS = 0.2


class Waiter(Monitor):
    """A monitor that forwards reports, and repeats the last one while it waits for Ray."""

    def __init__(self, monitor: Monitor) -> None:
        self.warnings = monitor.warnings
        self._monitor, self._last = monitor, Progress("reading", 0)

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        self._last = progress
        self._monitor.report(progress, snapshot)

    def advance(self, fraction: float) -> None:
        """Report the current stage's fraction. Repeated work never lowers the fraction."""
        self.report(replace(self._last, fraction=min(max(fraction, self._last.fraction), 1)))

    def warn(self, message: str) -> None:
        self._monitor.warn(message)

    def poll(self, calls: Sequence[ray.ObjectRef]) -> ray.ObjectRef | None:
        """Return a call that has finished or failed, if one does within the polling interval."""
        ended, _ = ray.wait(list(calls), timeout=_POLL_SECONDS)
        if not ended:
            self._monitor.report(self._last)
        return next(iter(ended), None)

    def wait_for(self, calls: Sequence[ray.ObjectRef]) -> None:
        for call in calls:
            while not self.poll([call]):
                pass

    def get(self, calls: Sequence[ray.ObjectRef]) -> list[Any]:
        """The results, in order. The first call to fail raises, with no wait for the others."""
        results = dict.fromkeys(calls)
        running = list(calls)
        while running:
            if call := self.poll(running):
                results[call] = ray.get(call)
                running.remove(call)
        return list(results.values())
