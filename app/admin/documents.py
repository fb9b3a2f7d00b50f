"""Routes for changing an index's documents."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel, ConfigDict

from app.admin.schemas import Limit, Offset
from app.large_bodies.writing import json_bytes
from app.queries.served import open_served
from app.scopes import is_small
from wordkiln.core.specs.base import ModelName
from wordkiln.search.model import Index
from wordkiln.search.queries import DocumentsRequest
from wordkiln.search.writes import WriteRequest

router = APIRouter(prefix="/models/{name}")


class WriteReply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str
    version: int
    """The first version that has the write. Writes that arrive together share one."""
    added: int
    replaced: int
    removed: int


class HashPage(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    total: int
    data: dict[str, str]
    """For each id, the first 15 digits of the SHA-256 of its file. They are zeros if unknown."""


@router.post("/documents", response_model=WriteReply)
async def write_documents(
    name: Annotated[ModelName, Path(examples=["help"])], body: WriteRequest, request: Request
) -> Response:
    """Add, replace and remove an index's documents. It replies once they are durable and served."""
    version, counts = await request.app.state.writer.write(name, body, is_small(request.scope))
    reply = json_bytes({"model": name, "version": version, **counts._asdict()})
    return Response(reply, media_type="application/json")


@router.get("/file-hashes")
async def list_file_hashes(
    name: Annotated[str, Path(description="A ref.", examples=["help"])],
    request: Request,
    limit: Limit = 10_000,
    offset: Offset = 0,
) -> HashPage:
    """The hash of the file that each of an index's documents came from, as `sync` compares them."""
    index = (await open_served(request, name)).kind
    if not isinstance(index, Index):
        raise index.unsuited(DocumentsRequest)
    rows = index.segments.live_rows
    hashes = await asyncio.to_thread(index.segments.file_hashes, rows[offset : offset + limit])
    return HashPage(total=len(rows), data={id_: f"{own:015x}" for id_, own in hashes.items()})
