"""Routes for queueing, following and cancelling jobs."""

from typing import Annotated

from fastapi import APIRouter, Body, Header, Path
from fastapi.concurrency import run_in_threadpool

from app.admin.events import EventStream, changes_of
from app.admin.schemas import Limit, Offset, Page
from app.admin.services import Admin
from wordkiln.db.jobs import JobRecord, JobSummary, State
from wordkiln.refs import Ref
from wordkiln.specs.base import ModelName, RefText
from wordkiln.specs.quality import EvaluationSpec
from wordkiln.specs.registry import JobSpec

router = APIRouter()

JobId = Annotated[str, Path(pattern=r"^[^\x00]+$", max_length=100)]
IdempotencyKey = Annotated[
    str | None,
    Header(max_length=255, description="Repeating a request with the same key queues no new job."),
]

_EXAMPLE = {"model": "notes", "algorithm": "word2vec", "files": ["notes.txt"]}


@router.post("/jobs", status_code=202)
async def queue_job(
    job: Annotated[JobSpec, Body(examples=[_EXAMPLE])],
    admin: Admin,
    idempotency_key: IdempotencyKey = None,
) -> JobRecord:
    """Queue a job that makes a new version. It pins the files and versions that it names."""
    queued = await run_in_threadpool(admin.submissions.train, job, idempotency_key or None)
    await admin.refresh_if_succeeded([queued])
    return queued


@router.post("/models/{ref}/evaluations", status_code=202)
async def queue_evaluation(
    ref: Annotated[RefText, Path(examples=["notes"])],
    spec: EvaluationSpec,
    admin: Admin,
    idempotency_key: IdempotencyKey = None,
) -> JobRecord:
    """Queue a job that scores a version. The scores join its metrics; its files do not change."""
    submit = admin.submissions.evaluate
    queued = await run_in_threadpool(submit, Ref.parse(ref), spec, idempotency_key or None)
    await admin.refresh_if_succeeded([queued])
    return queued


@router.get("/jobs")
async def list_jobs(
    admin: Admin,
    state: State | None = None,
    model: ModelName | None = None,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> Page[JobSummary]:
    """Jobs, newest first."""
    newest = admin.jobs.newest
    jobs = await run_in_threadpool(newest, state=state, model=model, limit=limit, offset=offset)
    await admin.refresh_if_succeeded(jobs)
    return Page(data=jobs)


@router.get("/jobs/{id}")
async def get_job(id: JobId, admin: Admin) -> JobRecord:
    """A job. Once it is reported as succeeded, this server answers with its version."""
    return await admin.job(id)


@router.get("/jobs/{id}/events", response_class=EventStream)
async def follow_job(id: JobId, admin: Admin) -> EventStream:
    """The job as a server-sent event, now and at each change, until it ends."""
    return EventStream(changes_of(await admin.job(id), admin))


@router.post("/jobs/{id}/cancel")
def cancel_job(id: JobId, admin: Admin) -> JobRecord:
    """Stop a job, so that it publishes nothing. 409 if it has already succeeded or failed."""
    return admin.jobs.cancel(id)
