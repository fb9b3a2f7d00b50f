"""The interval at which to poll a job: long while it has far to go, and short near its end.

Each poll takes server time from the job, and each wait delays noticing that the job has ended.
"""

from wordkiln.client.jobs import Progress

SHORTEST_SECONDS, WATCHED_SECONDS, LONGEST_SECONDS = 0.02, 0.25, 1.0
_SHARE_OF_LEFT, _SHARE_OF_SPENT = 0.4, 0.1


class Pace:
    def __init__(self, watched: bool) -> None:
        """Poll more often if `watched`, which means that the progress is being displayed."""
        self._longest = WATCHED_SECONDS if watched else LONGEST_SECONDS
        self._stage: str | None = None
        self._began: float | None = None

    def pause(self, progress: Progress, now: float) -> float:
        """Return the seconds to wait. Without `seconds_left`, back off from the stage's start."""
        if self._began is None or progress.stage != self._stage:
            self._stage, self._began = progress.stage, now
        if progress.seconds_left is None:
            seconds = _SHARE_OF_SPENT * (now - self._began)
        else:
            seconds = _SHARE_OF_LEFT * progress.seconds_left
        return min(max(seconds, SHORTEST_SECONDS), self._longest)
