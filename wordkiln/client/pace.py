"""How often to ask about a job: seldom while it has far to go, and often when it may soon end.

Each answer takes the server's time from the job, and each pause delays the news of its end.
"""

from wordkiln.client.jobs import Progress

SHORTEST_SECONDS, LONGEST_SECONDS = 0.02, 0.25
_SHARE = 0.1


class Pace:
    def __init__(self) -> None:
        self._stage: str | None = None
        self._began: float | None = None

    def pause(self, progress: Progress, now: float) -> float:
        """A stage that does not say what is left is taken to be half done."""
        if self._began is None or progress.stage != self._stage:
            self._stage, self._began = progress.stage, now
        left = now - self._began if progress.seconds_left is None else progress.seconds_left
        return min(max(_SHARE * left, SHORTEST_SECONDS), LONGEST_SECONDS)
