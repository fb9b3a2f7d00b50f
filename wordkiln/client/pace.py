"""How often to ask about a job: seldom while it has far to go, and often when it may soon end.

Each answer takes the server's time from the job, and each pause delays the news of its end.
"""

from wordkiln.client.jobs import Progress

SHORTEST_SECONDS, WATCHED_SECONDS, LONGEST_SECONDS = 0.02, 0.25, 1.0
_SHARE_OF_LEFT, _SHARE_OF_SPENT = 0.4, 0.1


class Pace:
    def __init__(self, watched: bool) -> None:
        """`watched` says that someone is shown each answer."""
        self._longest = WATCHED_SECONDS if watched else LONGEST_SECONDS
        self._stage: str | None = None
        self._began: float | None = None

    def pause(self, progress: Progress, now: float) -> float:
        """A stage that does not say what is left may end at any moment."""
        if self._began is None or progress.stage != self._stage:
            self._stage, self._began = progress.stage, now
        if progress.seconds_left is None:
            seconds = _SHARE_OF_SPENT * (now - self._began)
        else:
            seconds = _SHARE_OF_LEFT * progress.seconds_left
        return min(max(seconds, SHORTEST_SECONDS), self._longest)
