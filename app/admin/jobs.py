"""Routes for queueing, following, cancelling and deleting jobs."""

from typing import Annotated

from fastapi import APIRouter, Body, Header, Path, Response
from fastapi.concurrency import run_in_threadpool

from app.admin.events import EventStream, changes_of
from app.admin.schemas import Limit, Offset, Page, as_record, page_reply
from app.admin.services import Admin, Services
from app.large_bodies.jobs import LongLists, restore_long_lists
from app.large_bodies.responses import json_reply
from wordkiln.core.refs import Ref
from wordkiln.core.specs.base import ModelName, RefText
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.registry import JobSpec
from wordkiln.service.db.jobs import JobRecord, JobSummary, State

router = APIRouter()

JobId = Annotated[str, Path(pattern=r"^[^\x00]+$", max_length=100)]
IdempotencyKey = Annotated[
    str | None,
    Header(max_length=255, description="Repeating a request with the same key queues no new job."),
]

_EXAMPLE = {"model": "notes", "algorithm": "word2vec", "files": ["notes.txt"]}


@router.post("/jobs", status_code=202, response_model=JobRecord)
async def queue_job(
    job: Annotated[JobSpec, Body(examples=[_EXAMPLE])],
    long_lists: LongLists,
    admin: Admin,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Queue a job that makes a new version. It pins the files and versions that it names."""
    job, spec = await run_in_threadpool(restore_long_lists, job, long_lists)
    queued = await run_in_threadpool(admin.submissions.train, job, idempotency_key or None, spec)
    await admin.refresh_if_succeeded([queued])
    return await _record_reply(queued, admin, 202)


@router.post("/models/{ref}/evaluations", status_code=202, response_model=JobRecord)
async def queue_evaluation(
    ref: Annotated[RefText, Path(examples=["notes"])],
    spec: EvaluationSpec,
    admin: Admin,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Queue a job that scores a version. The scores join its metrics; its files do not change."""
    submit = admin.submissions.evaluate
    queued = await run_in_threadpool(submit, Ref.parse(ref), spec, idempotency_key or None)
    await admin.refresh_if_succeeded([queued])
    return await _record_reply(queued, admin, 202)


@router.get("/jobs", response_model=Page[JobSummary])
async def list_jobs(
    admin: Admin,
    state: State | None = None,
    model: ModelName | None = None,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> Response:
    """List the jobs, newest first."""
    newest = admin.jobs.newest
    jobs = await run_in_threadpool(newest, state=state, model=model, limit=limit, offset=offset)
    await admin.refresh_if_succeeded(jobs)
    return await page_reply(jobs)


@router.get("/jobs/{id}", response_model=JobRecord)
async def get_job(id: JobId, admin: Admin) -> Response:
    """Get a job. Once it is reported as succeeded, this server answers with its version."""
    return await _record_reply(await admin.job(id), admin)


@router.get("/jobs/{id}/events", response_class=EventStream)
async def follow_job(id: JobId, admin: Admin) -> EventStream:
    """Stream the job as server-sent events: one now, and one at each change until it ends."""
    job = await admin.job(id)
    return EventStream(changes_of(job, await run_in_threadpool(admin.jobs.spec_json, id), admin))


@router.post("/jobs/{id}/cancel", response_model=JobRecord)
async def cancel_job(id: JobId, admin: Admin) -> Response:
    """Stop a job, so that it publishes nothing. 409 if it has already succeeded or failed."""
    return await _record_reply(await run_in_threadpool(admin.jobs.cancel, id), admin)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(id: JobId, admin: Admin) -> None:
    """Remove a job's record. A version that it made stays. 409 until the job has ended."""
    admin.jobs.delete(id)


async def _record_reply(job: JobSummary, admin: Services, status: int = 200) -> Response:
    spec = await run_in_threadpool(admin.jobs.spec_json, job.id)
    return await json_reply(as_record(job, spec), status)
