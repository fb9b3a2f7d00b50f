"""Queueing a job: checking it against what exists, and pinning what it will read."""

import secrets
from typing import Any, Self

from pydantic import BaseModel
from sqlalchemy import Connection, insert, select

from wordkiln.artifacts.store import file_key
from wordkiln.db.database import Database, Now
from wordkiln.db.files import hashes_of
from wordkiln.db.jobs import JobProgress, JobRecord, count_queued, read_job
from wordkiln.db.objects import hold
from wordkiln.db.registry import VersionRecord, read_listing
from wordkiln.db.tables import jobs
from wordkiln.errors import Conflict, InvalidInput, NotFound, Overloaded
from wordkiln.refs import Ref
from wordkiln.specs.alignment import check_alignment
from wordkiln.specs.job import JobSpec, as_given
from wordkiln.specs.quality import EvaluationSpec
from wordkiln.specs.tuning import inherit


class PinnedVersion(BaseModel):
    name: str
    key: str

    @classmethod
    def of(cls, version: VersionRecord) -> Self:
        return cls(name=version.name, key=version.key)


class Pins(BaseModel):
    """What a job's names stood for when it was queued."""

    files: dict[str, str]
    """The SHA-256 of each upload, by name."""
    base: PinnedVersion | None = None
    """The version to fine-tune, or to score."""
    align_to: PinnedVersion | None = None

    def keys(self) -> set[str]:
        versions = {version.key for version in (self.base, self.align_to) if version}
        return versions | set(map(file_key, self.files.values()))


class Submissions:
    """A repeated `idempotency_key` gives the job that its first use queued."""

    def __init__(self, database: Database, max_queued: int) -> None:
        self._database = database
        self._max_queued = max_queued

    def train(self, job: JobSpec, idempotency_key: str | None = None) -> JobRecord:
        request = {"kind": "train", "model": job.model, "spec": as_given(job)}
        with self._database.writing() as connection:
            if earlier := _repeated(connection, idempotency_key, request):
                return earlier
            columns = {**request, "algorithm": job.algorithm, "idempotency_key": idempotency_key}
            return self._queue(connection, _pin(connection, job), columns)

    def evaluate(
        self, ref: Ref, spec: EvaluationSpec, idempotency_key: str | None = None
    ) -> JobRecord:
        given = {"ref": str(ref), "evaluation": spec.model_dump(mode="json", exclude_unset=True)}
        request = {"kind": "evaluate", "model": ref.model, "spec": given}
        with self._database.writing() as connection:
            if earlier := _repeated(connection, idempotency_key, request):
                return earlier
            version = read_listing(connection, ref.model).resolve(ref)
            if version.manifest.algorithm == "tfidf":
                raise InvalidInput(
                    f"{version.name} is a tfidf model, which has no word vectors to score.",
                    param="model",
                )
            hashes = hashes_of(connection, spec.files, "evaluation")
            columns = {
                **request,
                "algorithm": version.manifest.algorithm,
                "version": version.number,
                "idempotency_key": idempotency_key,
            }
            pins = Pins(files=hashes, base=PinnedVersion.of(version))
            return self._queue(connection, pins, columns)

    def _queue(self, connection: Connection, pins: Pins, columns: dict[str, Any]) -> JobRecord:
        if count_queued(connection) >= self._max_queued:
            raise Overloaded(
                f"The queue is full, with {self._max_queued} jobs waiting. Try again later, "
                "cancel some, or raise WORDKILN_MAX_QUEUED_JOBS.",
                code="queue_full",
            )
        job_id = secrets.token_hex(8)
        connection.execute(
            insert(jobs).values(
                id=job_id,
                state="queued",
                pins=pins.model_dump(),
                progress=JobProgress().model_dump(),
                created=Now(),
                **columns,
            )
        )
        hold(connection, job_id, pins.keys())
        return read_job(connection, job_id)


def _repeated(connection: Connection, key: str | None, request: dict[str, Any]) -> JobRecord | None:
    job_id = key and connection.scalar(select(jobs.c.id).where(jobs.c.idempotency_key == key))
    if not job_id:
        return None
    job = read_job(connection, job_id)
    if job.model_dump(include=set(request)) != request:
        raise Conflict(
            f"This Idempotency-Key was used for a different request, job {job_id}. Use a new key.",
            param="Idempotency-Key",
            code="idempotency_key_reused",
        )
    return job


def _pin(connection: Connection, job: JobSpec) -> Pins:
    pins = Pins(files=hashes_of(connection, job.files, "files"))
    if job.evaluation:
        pins.files |= hashes_of(connection, job.evaluation.files, "evaluation")
    if job.base:
        base = _resolve(connection, job.base, "base")
        job = inherit(job, base.manifest)
        pins.base = PinnedVersion.of(base)
    if job.align_to:
        target = _resolve(connection, job.align_to, "align_to")
        check_alignment(getattr(job.params, "dim", None), target.manifest, target.name)
        pins.align_to = PinnedVersion.of(target)
    return pins


def _resolve(connection: Connection, text: str, param: str) -> VersionRecord:
    """A ref in the body that names nothing is a bad value, not a missing route."""
    ref = Ref.parse(text)
    try:
        return read_listing(connection, ref.model).resolve(ref)
    except NotFound as error:
        raise InvalidInput(f"{param}: {error.message}", param=param, code=error.code) from error
