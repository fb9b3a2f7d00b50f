import math

from trainer.job.progress import CURVE_POINTS, ProgressTracker
from wordkiln.core.context import Progress
from wordkiln.service.db.jobs import JobProgress


def test_time_left_follows_the_speed_of_the_current_stage():
    tracker = ProgressTracker(JobProgress())
    tracker.update(Progress("reading", 0.9), now=50)
    tracker.update(Progress("training", 0.5), now=100)
    assert tracker.current.seconds_left is None
    tracker.update(Progress("training", 0.75), now=110)
    assert tracker.current.seconds_left == 10


def test_the_curve_stays_short_spans_the_run_and_outlasts_the_stage():
    tracker = ProgressTracker(JobProgress())
    for step in range(1, 2001):
        tracker.update(Progress("training", step / 2000, loss=1 / step), now=step)
    tracker.update(Progress("storing", 0, loss=math.nan), now=2001)
    curve = tracker.finished().loss_history
    assert CURVE_POINTS * 0.9 <= len(curve) <= CURVE_POINTS + 1
    assert curve[0][0] < 0.01
    assert curve[-1] == (1, 1 / 2000)


def test_a_resumed_job_redraws_its_curve_from_the_checkpoint():
    tracker = ProgressTracker(JobProgress(loss_history=[(0.1, 3), (0.2, 2), (0.3, 1)]))
    tracker.update(Progress("training", 0.2, loss=2.5), now=0)
    assert tracker.current.loss_history == [(0.1, 3), (0.2, 2.5)]
