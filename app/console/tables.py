"""The console's routes for one file: its first rows, its labels, and the rows to label by hand.

The file is the body, or an earlier upload. The job's own readers read it, and nothing is stored.
"""

from collections.abc import AsyncIterator
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Json

from app.admin.services import Admin
from app.admin.uploads import receive
from app.queries.served import open_served
from app.scopes import TABLES
from wordkiln.classify.model import Classifier, TrainedClassifier
from wordkiln.classify.queries import ClassifyRequest
from wordkiln.core.context import JobContext, Source
from wordkiln.core.specs.job import Job
from wordkiln.errors import InvalidInput
from wordkiln.readers.documents import DocumentReader
from wordkiln.readers.tables.extending import extend
from wordkiln.readers.tables.preview import encoding_samples, preview
from wordkiln.registry import parse_job
from wordkiln.vectors.queries.suggest import SuggestRequest

MAX_BYTES = 200_000_000
_ADDED = "predicted_label", "probability"

router = APIRouter(prefix=TABLES.rstrip("/"), include_in_schema=False)


class Reading(NamedTuple):
    job: Job
    context: JobContext


async def _reading(
    request: Request,
    admin: Admin,
    name: str,
    read: Annotated[Json[Any], Query()],
    stored: bool = False,
) -> AsyncIterator[Reading]:
    job = parse_job({"algorithm": "tfidf", "model": "file", "files": [name], "read": read})
    with admin.store.scratch.folder() as folder:
        if stored:
            path = await run_in_threadpool(admin.files.fetch, name, folder)
        else:
            await receive(request, path := folder / "file", MAX_BYTES)
        sources = {name: Source(name, path)}
        yield Reading(job, JobContext(sources, folder, max_unpacked_bytes=5 * MAX_BYTES))


File = Annotated[Reading, Depends(_reading)]


@router.post("/preview")
def preview_file(file: File, header: bool = True) -> dict[str, Any]:
    """A file that cannot be read gets its `error`, with `samples` if the encoding is the cause."""
    try:
        return preview(*file, header)
    except InvalidInput as error:
        samples = encoding_samples(*file) if error.param == "read.encoding" else {}
        return {"error": error.message, "samples": samples}


@router.post("/label")
async def label_file(
    request: Request, file: File, ref: str, threshold: Annotated[float, Query(ge=0, le=1)] = 0
) -> Response:
    model = (await open_served(request, ref)).kind
    if not isinstance(model, Classifier):
        raise model.unsuited(ClassifyRequest)

    def label() -> Response:
        rows, added = _rows(file), dict[int, tuple[str | None, float | str | None]]()
        found = model.predict(
            ClassifyRequest.model_construct(texts=[*rows.values()], threshold=threshold)
        )
        for row, own in zip(rows, found, strict=True):
            shares = [round(each.probability, 4) for each in own]
            share = shares[0] if len(own) == 1 else "|".join(map(str, shares))
            added[row] = ("|".join(each.label for each in own), share) if own else (None, None)
        ending = extend(*file, _ADDED, added, target := file.context.scratch / "labelled")
        counts = {"X-Rows": str(len(rows)), "X-Labelled": str(sum(map(bool, found)))}
        return Response(
            target.read_bytes(), 200, counts | {"X-Ending": ending}, "application/octet-stream"
        )

    return await run_in_threadpool(label)


@router.post("/suggest")
async def suggest_rows(
    request: Request, file: File, ref: str, k: Annotated[int, Query(ge=1, le=1000)]
) -> list[str]:
    model = (await open_served(request, ref)).kind
    if not isinstance(model, TrainedClassifier):
        raise model.unsuited(SuggestRequest)

    def suggest() -> list[str]:
        texts = [*_rows(file).values()]
        found = model.suggest(SuggestRequest.model_construct(texts=[*texts], k=k))
        return [texts[index] for index, _ in found]

    return await run_in_threadpool(suggest)


def _rows(file: Reading) -> dict[int, str]:
    rows, name, names = dict[int, str](), file.job.files[0], set[str]()
    for batch in DocumentReader(*file).batches():
        rows |= zip(batch.rows, batch.texts, strict=True)
        names.add(batch.file)
        if len(names) > 1:
            raise InvalidInput(f"{name} holds several files. Give one at a time.", param="files")
    if not rows:
        raise InvalidInput(f"{name} has no rows.", param="files")
    return rows
