"""Jobs as trainers see them. A trainer owns a job for as long as it renews its lease.

Every write on a job's behalf goes through `_update`, which changes the row only if the lease still
stands. So a trainer that was paused, cut off or overtaken can do no harm when it comes back.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, exists, func, select, update

from wordkiln.core.specs.job import Job, WithPreset
from wordkiln.service.db.aliases import aliased_version
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.jobs import JobProgress, JobSummary, State, read_job
from wordkiln.service.db.links import choose_links
from wordkiln.service.db.objects import hold, register, release
from wordkiln.service.db.pins import Pins
from wordkiln.service.db.tables import jobs
from wordkiln.service.settings import Settings
from wordkiln.storage.store import Links

# Jobs that move one alias run in order. Otherwise a slow rebuild would undo a later update.
_earlier = jobs.alias("earlier")
_MUST_WAIT = exists().where(
    _earlier.c.state.in_(["queued", "running"]),
    _earlier.c.model == jobs.c.model,
    _earlier.c.alias == jobs.c.alias,
    _earlier.c.position < jobs.c.position,
)
_READY = select(jobs.c.id).where(jobs.c.state == "queued", ~_MUST_WAIT)
_OLDEST = _READY.order_by(jobs.c.position).limit(1)


class LeaseLost(Exception):
    """The job was cancelled, or the lease ran out."""


@dataclass(frozen=True)
class Lease:
    """One try at a job. Its text form names the try's scratch folder and its objects."""

    job_id: str
    number: int

    @classmethod
    def parse(cls, text: str) -> Self | None:
        job_id, _, number = text.strip().partition("-")
        return cls(job_id, int(number)) if number.isdecimal() else None

    def __str__(self) -> str:
        return f"{self.job_id}-{self.number}"


@dataclass(frozen=True)
class Assignment:
    job: JobSummary
    spec: dict[str, Any]
    pins: Pins
    checkpoint: str | None


class Leases:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._seconds = settings.lease_seconds
        self._max_tries = settings.max_tries

    def claim(self) -> Lease | None:
        """Lease the job that has waited longest, of those that are first in line for their
        alias."""
        with self._database.reading() as connection:  # An idle trainer takes no write lock.
            if connection.scalar(_OLDEST) is None:
                return None
        with self._database.writing(exclusive=False) as connection:
            job_id = connection.scalar(_OLDEST.with_for_update(skip_locked=True))
            if job_id is None:
                return None
            claimed = update(jobs).where(jobs.c.id == job_id).returning(jobs.c.tries)
            claimed = claimed.values(
                state="running",
                tries=jobs.c.tries + 1,
                lease_expires=Now() + self._seconds,
                started=func.coalesce(jobs.c.started, Now()),
            )
            return Lease(job_id, connection.execute(claimed).scalar_one())

    def assignment(self, lease: Lease) -> Assignment:
        with self._database.reading() as connection:
            query = select(*jobs.c["spec", "pins", "checkpoint"]).where(jobs.c.id == lease.job_id)
            spec, pins, checkpoint = connection.execute(query).one()
            job = read_job(connection, lease.job_id)
        return Assignment(job, spec, Pins.model_validate(pins), checkpoint)

    def follow_alias(self, lease: Lease, job: Job) -> Assignment:
        """Pin the version that the job's alias points at now, in place of an earlier one."""
        with self.holding(lease) as connection:
            stored = connection.scalar(select(jobs.c.pins).where(jobs.c.id == lease.job_id))
            before = Pins.model_validate(stored)
            pins = before.following(job, aliased_version(connection, job.model, job.alias))
            if pins != before:
                for key in before.keys() - pins.keys():
                    release(connection, lease.job_id, key)
                hold(connection, lease.job_id, pins.keys())
                _update(connection, lease, pins=pins.model_dump())
            # A checkpoint continues the version that it started from. A preset's width may
            # come from the version that is replaced.
            if pins != before and (job.following or (isinstance(job, WithPreset) and job.preset)):
                _update(connection, lease, checkpoint=None)
        return self.assignment(lease)

    def renew(self, lease: Lease) -> None:
        with self._database.writing(exclusive=False) as connection:
            _update(connection, lease, lease_expires=Now() + self._seconds)

    def report(self, lease: Lease, progress: JobProgress, warnings: list[str]) -> None:
        with self._database.writing(exclusive=False) as connection:
            _update(connection, lease, progress=progress.model_dump(), warnings=warnings)

    @contextmanager
    def holding(self, lease: Lease) -> Iterator[Connection]:
        """Open an exclusive transaction that begins only if the lease is valid, and renews it."""
        with self._database.writing() as connection:
            _update(connection, lease, lease_expires=Now() + self._seconds)
            yield connection

    @contextmanager
    def reserving(
        self, lease: Lease, key: str, files_to_link: Mapping[str, str] | None = None
    ) -> Iterator[Links]:
        """Keep a folder from being collected while the job writes it, and yield its links."""
        with self.holding(lease) as connection:
            register(connection, key)
            hold(connection, lease.job_id, [key])
            links = choose_links(connection, key, files_to_link or {})
        try:
            yield links
        except LeaseLost:
            # The keys may have been collected and forgotten before our bytes arrived under them.
            with self._database.writing() as connection:
                for written in (key, *links.values()):
                    register(connection, written)
            raise

    def record_checkpoint(self, lease: Lease, key: str) -> None:
        """Record `key` as the checkpoint to resume from, and reset the count of crashes."""
        with self.holding(lease) as connection:
            earlier = connection.scalar(select(jobs.c.checkpoint).where(jobs.c.id == lease.job_id))
            if earlier not in (None, key):
                release(connection, lease.job_id, earlier)
            _update(connection, lease, checkpoint=key, crashes=0)

    def fail(self, lease: Lease, error: str, warnings: list[str]) -> None:
        with self.holding(lease) as connection:
            finish(connection, lease.job_id, "failed", error=_printable(error), warnings=warnings)

    def take_back(self, lease: Lease, crash: str | None) -> None:
        """End a try whose process has gone. Unless the job ended with it, it is queued again.

        `crash` says how the process died; without one, the try is not held against the job.
        """
        self._take_back((jobs.c.id == lease.job_id) & (jobs.c.tries == lease.number), crash)

    def take_back_expired(self) -> None:
        self._take_back(jobs.c.lease_expires <= Now(), "its trainer stopped answering")

    def _take_back(self, which: ColumnElement[bool], crash: str | None) -> None:
        leased = select(jobs.c.id, jobs.c.state, jobs.c.crashes).where(
            jobs.c.state.in_(["running", "cancelled"]), jobs.c.lease_expires.is_not(None), which
        )
        with self._database.reading() as connection:
            if connection.execute(leased).first() is None:
                return
        with self._database.writing() as connection:
            for job_id, state, crashes in connection.execute(leased.with_for_update()).all():
                self._settle(connection, job_id, state, crashes + (crash is not None), crash)

    def _settle(
        self, connection: Connection, job_id: str, state: State, crashes: int, crash: str | None
    ) -> None:
        if state == "cancelled":
            finish(connection, job_id, "cancelled")
        elif crash and crashes >= self._max_tries:
            error = f"The job was tried {crashes} times and got no further. The last time, {crash}."
            finish(connection, job_id, "failed", error=error)
        else:
            requeued = update(jobs).values(state="queued", lease_expires=None, crashes=crashes)
            connection.execute(requeued.where(jobs.c.id == job_id))


def finish(connection: Connection, job_id: str, state: State, **columns: Any) -> None:
    """Give a job its final state, and free all that it held."""
    ended = {"finished": func.coalesce(jobs.c.finished, Now()), "lease_expires": None}
    statement = update(jobs).values(state=state, checkpoint=None, **ended, **columns)
    connection.execute(statement.where(jobs.c.id == job_id))
    release(connection, job_id)


def _update(connection: Connection, lease: Lease, **columns: Any) -> None:
    standing = update(jobs).where(
        jobs.c.id == lease.job_id,
        jobs.c.tries == lease.number,
        jobs.c.state == "running",
        jobs.c.lease_expires > Now(),
    )
    if not connection.execute(standing.values(**columns)).rowcount:
        raise LeaseLost(str(lease))


def _printable(text: str) -> str:
    """Return text without NUL or lone surrogates, which PostgreSQL refuses."""
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()
