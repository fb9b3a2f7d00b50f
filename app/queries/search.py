"""Searching an index, and reading its documents."""

from typing import Annotated, Any, cast

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.schemas import Reply, query_router
from app.queries.served import Served, in_stretches, served_like
from wordkiln.core.queries.fields import K
from wordkiln.core.specs.base import Spec
from wordkiln.search.model import Index
from wordkiln.search.queries import DocumentsRequest, DuplicatesRequest, ModeChoice, SearchRequest
from wordkiln.search.query_fields import QueryText
from wordkiln.search.results import Hit

router = query_router("search")

ServedIndex = Annotated[Served, served_like("help")]


class SearchOne(Spec):
    q: QueryText = Field(examples=["reset my card"])
    k: K = 10
    mode: ModeChoice = None


class StoredDocument(BaseModel):
    id: str
    text: str | None = Field(description="Null unless the index stores text.")
    fields: dict[str, Any]


class FoundDocument(StoredDocument):
    score: float
    text: str | None = Field(description="The document, or the best passage of a long one.")
    matched: list[str] = Field(description="The document's words that match the query.")


class HitsReply(Reply):
    results: list[FoundDocument]


class BatchHitsReply(Reply):
    results: list[list[FoundDocument]]


class DocumentsReply(Reply):
    total: int
    data: list[StoredDocument]


class DuplicateGroup(BaseModel):
    ids: list[str]
    score: float


class DuplicatesReply(Reply):
    total: int
    data: list[DuplicateGroup]


@router.get("/search", response_model=HitsReply)
async def search(served: ServedIndex, asked: Annotated[SearchOne, Query()]) -> Response:
    """The best documents for a text. Only for `index` models."""
    request = SearchRequest.of(queries=[asked.q], k=asked.k, mode=asked.mode)
    return await _search(served, request, batched=False)


@router.post("/search", response_model=BatchHitsReply)
async def search_batch(served: ServedIndex, asked: SearchRequest) -> Response:
    """The best documents for many texts, documents or vectors, among those that pass a filter."""
    return await _search(served, asked, batched=True)


@router.get("/documents", response_model=DocumentsReply)
async def documents(served: ServedIndex, asked: Annotated[DocumentsRequest, Query()]) -> Response:
    """An index's documents by id, or a page of all of them."""
    return await _page(served, asked)


@router.get("/duplicates", response_model=DuplicatesReply)
async def duplicates(served: ServedIndex, asked: Annotated[DuplicatesRequest, Query()]) -> Response:
    """Groups of documents that have nearly the same words, largest first."""
    return await _page(served, asked)


async def _page(served: Served, asked: DocumentsRequest | DuplicatesRequest) -> Response:
    def reply(_: object) -> Response:
        page = served.answer(asked)
        return served.long_reply(total=page.total, data=in_stretches(page.data))

    return await served.run(asked, reply)


async def _search(served: Served, asked: SearchRequest, batched: bool) -> Response:
    """A light search is planned on the event loop, and shares a pass with other requests."""

    def rows(part: SearchRequest) -> list[Any]:
        return _results(served.answer(part))

    if (cost := served.estimate(asked)) and cost.light and asked.queries:
        index = cast(Index, served.model.content)
        [answers] = await served.state.searcher.search(index.engine, [index.plan(asked)])
        return served.reply(results=_results(answers) if batched else _results(answers)[0])
    if batched:
        return await served.run_batch(asked, "results", rows)
    return await served.run(asked, lambda _: served.reply(results=rows(asked)[0]))


def _results(answers: list[list[Hit]]) -> list[Any]:
    return [
        [
            {"id": id_, "score": score, "text": text, "fields": fields, "matched": matched}
            for id_, score, text, fields, matched in hits
        ]
        for hits in answers
    ]
