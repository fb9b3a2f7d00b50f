"""The routes that compare a version with another and export it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from app.access.keys import admin_key_required
from app.large_bodies.responses import ChunkedResponse, stream_chunks
from app.queries.redaction import redact
from app.queries.schemas import MODELS, Redacted, Reply
from app.queries.served import ServedModel, in_batches, is_admin, open_served
from wordkiln.classify.labels import LabelChanges
from wordkiln.core.metrics import MetricChange
from wordkiln.core.queries.versions import CompareRequest, ExportRequest
from wordkiln.core.specs.base import RefText
from wordkiln.search.comparison import QueryChanges
from wordkiln.storage.download import MEDIA_TYPES
from wordkiln.text.comparison import WordChanges
from wordkiln.words.comparison import MovedWord, NeighborOverlap

router = APIRouter(prefix=f"{MODELS}/{{ref}}", tags=["models"])


class CompareQuery(CompareRequest):
    to: RefText = Field(examples=["wiki@1"])
    """The earlier version. The version in the path is the later one."""


class CompareReply(Reply):
    to: Reply
    words: WordChanges | None
    """Null unless both versions have a vocabulary."""
    neighbors: NeighborOverlap | None
    moved: list[MovedWord]
    mean_cosine: float | None
    """The mean cosine between a word's or a text's two vectors. Near 1, stored ones still work."""
    metrics: list[MetricChange]
    labels: LabelChanges | None = None
    """The changes in each label's scores, if both versions are classifiers."""
    queries: list[QueryChanges] | None = None
    """For an index: the judged queries that got better or worse. Empty if `redacted`."""
    redacted: Redacted


@router.get("/compare", response_model=CompareReply)
async def compare_versions(
    served: ServedModel, query: Annotated[CompareQuery, Query()]
) -> Response:
    """Words added and lost, neighbour overlap, the words that moved most, and metric changes."""
    before = await open_served(served.request, query.to)
    redacted = not is_admin(served.request)

    def reply(_: object) -> Response:
        old, new = (redact(side.record) if redacted else side.record for side in (before, served))
        metrics = old.metrics, new.metrics
        changes = served.kind.compare(before.kind, query, metrics)
        to = {"model": before.record.model, "version": before.record.number}
        changes["moved"] = in_batches(changes["moved"])
        return served.long_reply({"to": to, "redacted": redacted, **changes})

    return await served.run(query, reply, type(served.kind).compare_cost)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES}}},
)
async def export_vectors(served: ServedModel, query: Annotated[ExportRequest, Query()]) -> Response:
    """The version as a file, streamed. Its `exports` lists the formats that it has.

    The format `wordkiln` needs the admin key.
    """
    if query.format == "wordkiln" and not is_admin(served.request):
        raise admin_key_required("A whole version can hold training text, so exporting it")

    def reply(_: object) -> Response:
        file = served.kind.answer(query)
        saved_as = {"Content-Disposition": f'attachment; filename="{file.filename}"'}
        return ChunkedResponse(
            stream_chunks(file.chunks), 200, served.headers | saved_as, file.media_type
        )

    return await served.run(query, reply)
