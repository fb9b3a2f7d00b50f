"""Turning an algorithm's reports into what users see: time left, and a curve of the loss."""

import math

from wordkiln.core.context import Progress
from wordkiln.service.db.jobs import JobProgress

CURVE_POINTS = 200


class ProgressTracker:
    def __init__(self, earlier: JobProgress) -> None:
        """Continue the loss curve of `earlier`, the progress of the job's previous attempt."""
        self.current = JobProgress(stage="starting", loss_history=earlier.loss_history)
        self._stage_began = (0.0, 0.0)

    def update(self, progress: Progress, now: float) -> None:
        fraction = min(max(progress.fraction, 0.0), 1.0)
        if progress.stage != self.current.stage or fraction < self.current.fraction:
            self._stage_began = (now, fraction)
        began, first_fraction = self._stage_began
        done = fraction - first_fraction
        loss = progress.loss if progress.loss is not None and math.isfinite(progress.loss) else None
        # Replaced whole, because another thread reads it.
        self.current = JobProgress(
            stage=progress.stage,
            fraction=fraction,
            words_per_second=progress.words_per_second,
            loss=loss,
            seconds_left=(now - began) * (1 - fraction) / done if done > 0 else None,
            loss_history=self._curve(fraction, loss),
        )

    def finished(self) -> JobProgress:
        curve = self.current.loss_history
        loss = curve[-1][1] if curve else None
        return JobProgress(stage="done", fraction=1, loss=loss, seconds_left=0, loss_history=curve)

    def _curve(self, fraction: float, loss: float | None) -> list[tuple[float, float]]:
        """Return the curve with the latest loss in each step. A resumed job drops later points."""
        curve = self.current.loss_history
        if loss is None:
            return curve
        step_start = math.floor(fraction * CURVE_POINTS) / CURVE_POINTS
        return [*(point for point in curve if point[0] < step_start), (fraction, loss)]
