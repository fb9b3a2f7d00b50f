"""Listing, reading, cancelling and deleting jobs."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, delete, func, select, update

from wordkiln.errors import Conflict, NotFound
from wordkiln.service.db.database import Database, JsonAsBytes, Now
from wordkiln.service.db.objects import release
from wordkiln.service.db.registry import announce_change
from wordkiln.service.db.tables import jobs, notifications

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Kind = Literal["train", "evaluate"]


class JobProgress(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    stage: str = "queued"
    fraction: float = 0
    """How much of this stage is done, from 0 to 1."""
    words_per_second: float | None = None
    loss: float | None = None
    seconds_left: float | None = None
    """An estimate, for this stage."""
    loss_history: list[tuple[float, float]] = []
    """`[fraction, loss]` through the training, for drawing a curve."""


class JobSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)

    id: str
    kind: Kind
    state: State
    model: str
    algorithm: str | None
    version: int | None
    """The version that the job made, or that it scores."""
    progress: JobProgress
    error: str | None
    warnings: list[str]
    metrics: dict[str, Any]
    held_back: str | None
    """Why the gate kept the alias where it was."""
    tries: int
    """The number of times that a trainer has started the job."""
    created: datetime
    started: datetime | None
    finished: datetime | None


class JobRecord(JobSummary):
    spec: dict[str, Any] = Field(description="The request, as it was given.")


class Load(NamedTuple):
    queued: int
    running: int
    words_per_second: float


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, job_id: str) -> JobSummary:
        with self._database.reading() as connection:
            return read_job(connection, job_id)

    def spec_json(self, job_id: str) -> bytes:
        with self._database.reading() as connection:
            return read_spec_json(connection, job_id)

    def newest(
        self,
        *,
        state: State | None = None,
        model: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[JobSummary]:
        query = select(*jobs.c[tuple(JobSummary.model_fields)]).order_by(jobs.c.position.desc())
        if state is not None:
            query = query.where(jobs.c.state == state)
        if model is not None:
            query = query.where(jobs.c.model == model)
        with self._database.reading() as connection:
            rows = connection.execute(query.limit(limit).offset(offset))
            return [JobSummary.model_validate(row) for row in rows]

    def cancel(self, job_id: str) -> JobSummary:
        """Cancel a job. That voids its lease, so it cannot publish and its trainer stops it."""
        with self._database.writing() as connection:
            cancelled = connection.execute(
                update(jobs)
                .where(jobs.c.id == job_id, jobs.c.state.in_(["queued", "running"]))
                .values(state="cancelled", finished=Now())
                .returning(jobs.c.lease_expires)
            ).first()
            # A job that is still leased keeps its objects until its process has gone.
            if cancelled and cancelled.lease_expires is None:
                release(connection, job_id)
            job = read_job(connection, job_id)
        if job.state != "cancelled":
            raise Conflict(f"Job {job_id} has already {job.state}, so there is nothing to cancel.")
        return job

    def delete(self, job_id: str) -> None:
        with self._database.writing() as connection:
            remove_job(connection, job_id)

    def load(self) -> Load:
        with self._database.reading() as connection:
            queued = count_queued(connection)
            running = connection.scalars(select(jobs.c.progress).where(jobs.c.state == "running"))
            speeds = [progress["words_per_second"] or 0.0 for progress in running]
        return Load(queued, len(speeds), sum(speeds))


def remove_job(connection: Connection, job_id: str) -> None:
    """Within an exclusive transaction, delete a job that has ended. Its version stays."""
    job = read_job(connection, job_id)
    if job.finished is None:
        raise Conflict(f"Job {job_id} is {job.state}. Wait for it, or cancel it first.")
    if connection.scalar(select(jobs.c.lease_expires).where(jobs.c.id == job_id)) is not None:
        raise Conflict(f"Job {job_id} is still stopping. Try again in a moment.")
    connection.execute(delete(notifications).where(notifications.c.job_id == job_id))
    connection.execute(delete(jobs).where(jobs.c.id == job_id))
    if job.held_back:  # The listing of versions shows it.
        announce_change(connection)


def read_job(connection: Connection, job_id: str) -> JobSummary:
    query = select(*jobs.c[tuple(JobSummary.model_fields)]).where(jobs.c.id == job_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFound(f"There is no job {job_id!r}. GET /v1/admin/jobs lists the jobs.")
    return JobSummary.model_validate(row)


def read_spec_json(connection: Connection, job_id: str) -> bytes:
    """Return a job's spec as unparsed JSON, since it may list millions of words."""
    query = select(JsonAsBytes(jobs.c.spec)).where(jobs.c.id == job_id)
    return connection.execute(query).scalar_one()


def count_queued(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(jobs.c.state == "queued")).scalar_one()
