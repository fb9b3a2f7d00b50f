"""The monitor of a leased job: it records progress, saves checkpoints, and handles SIGTERM."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from trainer.job.checkpoints import Checkpoints
from trainer.job.progress import ProgressTracker
from trainer.job.uploads import Uploads
from wordkiln.core.context import Monitor, Progress, Snapshot
from wordkiln.errors import Outage, Unavailable
from wordkiln.service.db.jobs import JobProgress
from wordkiln.service.db.leases import Lease, LeaseLost, Leases

log = logging.getLogger(__name__)

REPORT_SECONDS = 0.2
CHECKPOINT_SHARE = 0.05
"""The largest fraction of a job's time that checkpoints may take."""


class LeaseMonitor(Monitor):
    """A job's monitor. SIGTERM ends the process at once, unless the stage can be checkpointed."""

    def __init__(
        self, earlier: JobProgress, checkpoints: Checkpoints, uploads: Uploads, interval: float
    ) -> None:
        super().__init__()
        self.tracker = ProgressTracker(earlier)
        self._checkpoints = checkpoints
        self._uploads = uploads
        self._interval = interval
        self._checkpoint_due = time.monotonic() + interval
        self._resumable_stage: str | None = None
        self._stopping = False
        self._compiling = False

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        self._uploads.refuse_damage(wait=snapshot is not None)
        self.tracker.update(progress, time.monotonic())
        if snapshot is None:
            if self._resumable_stage not in (None, progress.stage):
                self._restore_sigterm()
            return
        if self._resumable_stage is None:
            signal.signal(signal.SIGTERM, self._defer_sigterm)
        self._resumable_stage = progress.stage
        if self._stopping or time.monotonic() >= self._checkpoint_due:
            self._checkpoint(snapshot)
        if self._stopping:
            self._restore_sigterm()

    def compiling(self, active: bool) -> None:
        self._compiling = active
        self._stop_if_compiling()

    def warn(self, message: str) -> None:
        # A message may quote a user's file, and JSON cannot hold a lone surrogate.
        super().warn(message.encode(errors="backslashreplace").decode())

    @contextmanager
    def recording(self, leases: Leases, lease: Lease) -> Iterator[None]:
        """Copy progress to the database from a thread, so that training never waits for it."""
        ended = threading.Event()

        def record() -> None:
            recorded = None
            while not ended.is_set():
                progress = self.tracker.current
                if self._compiling:
                    progress = JobProgress(stage="compiling", loss_history=progress.loss_history)
                latest = (progress, list(self.warnings))
                if latest != recorded:
                    with suppress(Unavailable, LeaseLost):
                        leases.report(lease, *latest)
                        recorded = latest
                ended.wait(REPORT_SECONDS)

        threading.Thread(target=record, name="progress", daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _checkpoint(self, snapshot: Snapshot) -> None:
        began = time.monotonic()
        try:
            self._checkpoints.save(snapshot())
        except Outage as outage:
            log.warning("checkpoint skipped: %s", outage)
        ended = time.monotonic()
        self._checkpoint_due = ended + max(self._interval, (ended - began) / CHECKPOINT_SHARE)

    def _defer_sigterm(self, *_: object) -> None:
        self._stopping = True
        self._stop_if_compiling()

    def _stop_if_compiling(self) -> None:
        """Exit now, since a compile delays the next checkpoint. The job resumes from the last."""
        if self._stopping and self._compiling:
            os._exit(0)

    def _restore_sigterm(self) -> None:
        self._resumable_stage = None
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if self._stopping:
            signal.raise_signal(signal.SIGTERM)
