"""A version as a file for other tools."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from app.queries.fields import Asked
from app.queries.route import query_router
from app.queries.served import Served, ServedModel
from wordkiln.formats.exporting import MEDIA_TYPES, export
from wordkiln.specs.imports import ExportFormat, Spaces

router = query_router("models")


class ExportQuery(Asked):
    format: ExportFormat = "word2vec-text"
    limit: int | None = Field(None, ge=1, le=2**31 - 1)
    """Only the first this many words."""
    spaces: Spaces = "error"
    """For a key that holds the format's separator: refuse, or write an underscore instead."""


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES}}},
)
async def export_vectors(served: ServedModel, asked: Annotated[ExportQuery, Query()]) -> Response:
    """The version's vectors as a file, streamed."""
    return await served.run(partial(_download, served, asked))


def _download(served: Served, asked: ExportQuery) -> Response:
    file = export(served.model.version, asked.format, limit=asked.limit, spaces=asked.spaces)
    headers = served.headers | {"Content-Disposition": f'attachment; filename="{file.filename}"'}
    return StreamingResponse(file.chunks, media_type=file.media_type, headers=headers)
