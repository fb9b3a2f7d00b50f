"""What changed between two versions."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from app.queries.fields import Asked, PageSize, Reply
from app.queries.route import query_router
from app.queries.served import Served, ServedModel, open_served
from wordkiln.specs.base import RefText
from wordkiln.vectors.comparison import (
    MetricChange,
    MovedWord,
    NeighborOverlap,
    WordChanges,
    compare,
)

router = query_router("models")


class CompareQuery(Asked):
    to: RefText = Field(examples=["wiki@1"])
    """The version that counts as before. The one in the path is after."""
    k: int = Field(10, ge=1, le=100)
    """How many of each word's neighbours to compare."""
    limit: PageSize = 20
    top_words: int = Field(5000, ge=2, le=20_000)
    """Words and their neighbours are taken from this many of the first shared words."""


class CompareReply(Reply):
    to: Reply
    words: WordChanges
    neighbors: NeighborOverlap | None
    moved: list[MovedWord]
    mean_cosine: float | None
    """Between a shared word's two vectors. Near 1, vectors stored from one suit the other."""
    metrics: list[MetricChange]


@router.get("/compare", response_model=CompareReply)
async def compare_versions(
    served: ServedModel, asked: Annotated[CompareQuery, Query()]
) -> Response:
    """Words added and lost, neighbour overlap, the words that moved most, and metric changes."""
    before = await open_served(served.request, asked.to)
    return await served.run(partial(_reply, before, served, asked))


def _reply(before: Served, after: Served, asked: CompareQuery) -> Response:
    comparison = compare(
        before.model.version,
        after.model.version,
        metrics=(before.record.metrics, after.record.metrics),
        k=asked.k,
        limit=asked.limit,
        top_words=asked.top_words,
    )
    to = {"model": before.record.model, "version": before.record.number}
    return after.reply(to=to, **vars(comparison))
