"""Queueing a job: checking it against what exists, and pinning what it will read."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import orjson
from sqlalchemy import Connection, insert, select

from wordkiln.core.refs import Ref
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.job import AUTO, Job
from wordkiln.encoders.pretrained.sources import BUILT_IN
from wordkiln.errors import Conflict, InvalidInput, NotFound, Overloaded
from wordkiln.jobs.compatibility import fit_job
from wordkiln.registry import kind_of
from wordkiln.service.db.database import BytesAsJson, Database, Now
from wordkiln.service.db.files import hashes_of
from wordkiln.service.db.jobs import JobProgress, JobSummary, count_queued, read_job, read_spec_json
from wordkiln.service.db.notifications import add_notification
from wordkiln.service.db.objects import hold
from wordkiln.service.db.pins import PinnedVersion, Pins
from wordkiln.service.db.registry import VersionRecord, resolve
from wordkiln.service.db.tables import jobs


def canonical_json(spec: dict[str, Any]) -> bytes:
    """Return a spec's JSON with sorted keys, so that equal requests have equal bytes."""
    return orjson.dumps(spec, option=orjson.OPT_SORT_KEYS)


class Submissions:
    """The way to queue jobs. A repeated `idempotency_key` returns the job that it first queued."""

    def __init__(self, database: Database, max_queued: int, webhooks: Collection[str] = ()) -> None:
        self._database = database
        self._max_queued = max_queued
        self._webhooks = webhooks

    def train(
        self, job: Job, idempotency_key: str | None = None, spec: bytes | None = None
    ) -> JobSummary:
        """Queue a training job. `spec` is the JSON to store, if `job` leaves out long lists."""
        request = {
            "kind": "train",
            "model": job.model,
            "spec": spec or canonical_json(job.as_given()),
        }
        with self._database.writing() as connection:
            if earlier := _repeated(connection, idempotency_key, request):
                return earlier
            columns = {
                **request,
                "algorithm": job.algorithm,
                "alias": job.alias,
                "idempotency_key": idempotency_key,
            }
            queued = self._queue(connection, _pin(connection, job), columns)
            if job.notify:
                add_notification(connection, queued.id, job.notify, self._webhooks)
            return queued

    def evaluate(
        self, ref: Ref, spec: EvaluationSpec, idempotency_key: str | None = None
    ) -> JobSummary:
        given = {"ref": str(ref), "evaluation": spec.model_dump(mode="json", exclude_unset=True)}
        request = {"kind": "evaluate", "model": ref.model, "spec": canonical_json(given)}
        with self._database.writing() as connection:
            if earlier := _repeated(connection, idempotency_key, request):
                return earlier
            version = resolve(connection, ref)
            kind_of(version.manifest).check_evaluation(spec, "model")
            hashes = hashes_of(connection, spec.files, "evaluation")
            columns = {
                **request,
                "algorithm": version.manifest.algorithm,
                "version": version.number,
                "idempotency_key": idempotency_key,
            }
            pins = Pins(files=hashes, base=PinnedVersion.of(version))
            return self._queue(connection, pins, columns)

    def _queue(self, connection: Connection, pins: Pins, columns: dict[str, Any]) -> JobSummary:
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
                **columns | {"spec": BytesAsJson(columns["spec"])},
            )
        )
        hold(connection, job_id, pins.keys())
        return read_job(connection, job_id)


def _repeated(
    connection: Connection, key: str | None, request: dict[str, Any]
) -> JobSummary | None:
    job_id = key and connection.scalar(select(jobs.c.id).where(jobs.c.idempotency_key == key))
    if not job_id:
        return None
    job = read_job(connection, job_id)
    is_same = (job.kind, job.model) == (request["kind"], request["model"])
    if not (is_same and read_spec_json(connection, job_id) == request["spec"]):
        raise Conflict(
            f"This Idempotency-Key was used for a different request, job {job_id}. Use a new key.",
            param="Idempotency-Key",
            code="idempotency_key_reused",
        )
    return job


def _pin(connection: Connection, job: Job) -> Pins:
    files: dict[str, str] = {}
    for field, names in job.uploads.items():
        files |= hashes_of(connection, names, field)
    # What an earlier job will make of the alias can be checked only when this one starts.
    unknown = job.following if job.following and _is_being_moved(connection, job) else []
    versions = {
        field: _resolve(connection, ref, field)
        for field, ref in job.refs.items()
        if field not in unknown
    }
    if (source := job.encoder_source) and source != AUTO:
        try:
            files |= hashes_of(connection, [source], job.encoder_field)
        except InvalidInput:
            if source not in BUILT_IN:
                versions["encoder"] = _resolve_encoder(connection, source, job.encoder_field)
    fit_job(job, versions)
    return Pins(files=files).with_versions(versions)


def _resolve_encoder(connection: Connection, source: str, param: str) -> VersionRecord:
    with suppress(InvalidInput):
        return _resolve(connection, source, param)
    raise InvalidInput(
        f"{param}: {source} is neither an upload nor a version, and a server downloads only the "
        "encoders that auto chooses. Publish it first, with `wordkiln encoder NAME SOURCE`, or "
        "send its archive with PUT /v1/admin/files/{name}.",
        param=param,
        code="file_not_found",
    )


def _is_being_moved(connection: Connection, job: Job) -> bool:
    earlier = select(jobs.c.id).where(
        jobs.c.state.in_(["queued", "running"]),
        jobs.c.model == job.model,
        jobs.c.alias == job.alias,
    )
    return connection.scalar(earlier.limit(1)) is not None


def _resolve(connection: Connection, text: str, param: str) -> VersionRecord:
    """Resolve a ref of the body. One that names nothing is invalid input, not a 404."""
    ref = Ref.parse(text)
    try:
        return resolve(connection, ref)
    except NotFound as error:
        raise InvalidInput(f"{param}: {error.message}", param=param, code=error.code) from error
