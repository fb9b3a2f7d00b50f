"""The trainer's main process: it claims a job, hands it to a child, and keeps the lease alive.

It does no training itself, so nothing that a job does can stall or kill it.
"""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from trainer.job_process import JobProcess
from trainer.webhooks import Sender
from wordkiln.errors import DiskFull, Unavailable
from wordkiln.runtime.resources import is_full
from wordkiln.service.db.database import open_database
from wordkiln.service.db.leases import Lease, LeaseLost, Leases
from wordkiln.service.db.notifications import Notifications
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.logs import log_context
from wordkiln.service.processes import STOP_SIGNALS
from wordkiln.service.settings import Settings
from wordkiln.service.stores import open_store

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
TIDY_SECONDS = 1
NOTIFY_SECONDS = 0.5
_REPLY_SECONDS = 0.25
SECONDS_TO_CHECKPOINT = 50
"""How long a job may take to save its state after SIGTERM."""


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = open_database(settings)
        self._store = open_store(settings)
        self._leases = Leases(self._database, settings)
        self._stop_by: float | None = None

    def run(self) -> None:
        """Work until SIGTERM or SIGINT. The current job is then checkpointed and handed back."""
        for number in STOP_SIGNALS:
            signal.signal(number, self._stop)
        threading.Thread(target=self._collect_garbage, name="garbage", daemon=True).start()
        for name, webhook in self._settings.webhooks.items():
            sender = Sender(Notifications(self._database), name, webhook)
            threading.Thread(target=_notify, args=[sender], name="webhook", daemon=True).start()
        log.info("trainer started")
        child = JobProcess(self._settings)
        while lease := self._wait_for_job():
            child = self._idle_child(child)  # Dying while it waited is not the job's fault.
            with log_context(job_id=lease.job_id):
                self._supervise(child, lease)
            if not self._stop_by:
                child = self._idle_child(child)
        child.close()
        with _logging_outages():
            self._store.scratch.clear_abandoned()
        log.info("trainer stopped")

    def _stop(self, *_: object) -> None:
        self._stop_by = self._stop_by or time.monotonic() + SECONDS_TO_CHECKPOINT

    def _idle_child(self, child: JobProcess) -> JobProcess:
        """This child if it can take a job, or else a new one."""
        if child.idle:
            return child
        child.close()
        return JobProcess(self._settings)

    def _wait_for_job(self) -> Lease | None:
        next_tidy = 0.0
        while not self._stop_by:
            with _logging_outages():
                if time.monotonic() >= next_tidy:
                    self._recover_lost_jobs()
                    next_tidy = time.monotonic() + TIDY_SECONDS
                if lease := self._leases.claim():
                    return lease
            time.sleep(POLL_SECONDS)
        return None

    def _recover_lost_jobs(self) -> None:
        # An abandoned scratch folder proves that its attempt is over, before the lease expires.
        for name in self._store.scratch.clear_abandoned():
            if lease := Lease.parse(name):
                self._leases.take_back(lease, "its trainer was killed, or its machine stopped")
        self._leases.take_back_expired()

    def _supervise(self, child: JobProcess, lease: Lease) -> None:
        log.info("job started", extra={"try": lease.number})
        try:
            # The worker owns the folder, so that it is removed however the child ends.
            with self._store.scratch.folder(str(lease)) as folder:
                if is_full(folder):
                    raise DiskFull
                child.assign(lease)
                self._renew_until_done(child, lease)
                if not child.idle:
                    child.close()
                crash = child.crash()
                if crash and is_full(folder):  # A write to a mapped file then ends in SIGBUS.
                    raise DiskFull
        except (DiskFull, OSError) as error:
            log.warning("job failed", extra={"error": str(error)})
            with _logging_outages(), suppress(LeaseLost):
                self._leases.fail(lease, str(error), [])
            return
        if crash:
            log.warning("job crashed", extra={"cause": crash})
        with _logging_outages():
            self._leases.take_back(lease, crash)

    def _renew_until_done(self, child: JobProcess, lease: Lease) -> None:
        """Renew the lease until the child is done, the lease is lost, or a stop is overdue."""
        interval = min(1, self._settings.lease_seconds / 4)
        renewed = time.monotonic()
        try:
            while not child.wait(POLL_SECONDS):
                now = time.monotonic()
                if self._stop_by:
                    child.ask_to_stop()
                    if now > self._stop_by:
                        return
                if now - renewed >= interval:
                    renewed = now
                    with _logging_outages():
                        self._leases.renew(lease)
        except LeaseLost:
            # Publishing ends the lease just before the child replies, and a new child is slow to
            # start.
            child.wait(_REPLY_SECONDS)

    def _collect_garbage(self) -> None:
        """Collect garbage on its own thread, so that a slow store delays no claim or renewal."""
        while True:
            with _logging_outages():
                collect_garbage(self._database, self._store)
            time.sleep(TIDY_SECONDS)


def _notify(sender: Sender) -> None:
    """Send one webhook's messages on its own thread, so a slow receiver delays nothing else."""
    while True:
        with _logging_outages():
            if not sender.send_next():
                time.sleep(NOTIFY_SECONDS)


@contextmanager
def _logging_outages() -> Iterator[None]:
    """Log a fault of the database, the store or the disk, and pause. The caller tries again."""
    try:
        yield
    except (Unavailable, OSError) as error:
        log.warning("%s", error)
        time.sleep(0.5)
