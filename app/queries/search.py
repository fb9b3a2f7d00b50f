"""Searching an index, and reading its documents."""

from typing import Annotated, Any, cast

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.schemas import Reply, query_router
from app.queries.served import Served, objects, served_like
from wordkiln.models.index import Index
from wordkiln.queries.fields import K
from wordkiln.queries.search import DocumentsRequest, DuplicatesRequest, ModeChoice, SearchRequest
from wordkiln.queries.search_fields import QueryText
from wordkiln.search.results import Hit
from wordkiln.specs.base import Spec

router = query_router("search")

ServedIndex = Annotated[Served, served_like("help")]

# Requests up to this size are planned on the event loop and share passes with other requests.
_LIGHT_QUERIES = 8
_LIGHT_RESULTS = 400
_LIGHT_CHARS = 2000
_BYTES_PER_VALUE = 8
# A hit's id, score and words take about as much memory as this many numbers.
_VALUES_PER_HIT = 40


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
    index = _index(served, "documents")

    def reply() -> Response:
        size = index.store.bytes_of(index.rows_of(asked))
        served.check_reply_size(size // _BYTES_PER_VALUE, "id" if asked.id else "limit")
        page = served.answer(asked)
        return served.reply(total=page.total, data=objects(page.data))

    return await served.run(reply)


@router.get("/duplicates", response_model=DuplicatesReply)
async def duplicates(served: ServedIndex, asked: Annotated[DuplicatesRequest, Query()]) -> Response:
    """Groups of documents that have nearly the same words, largest first."""

    def reply() -> Response:
        page = served.answer(asked)
        return served.reply(total=page.total, data=objects(page.data))

    return await served.run(reply)


def _index(served: Served, query: str) -> Index:
    served.model.content.require(query)
    return cast(Index, served.model.content)


async def _search(served: Served, asked: SearchRequest, batched: bool) -> Response:
    index, queries = _index(served, "search"), asked.queries

    def reply(answers: list[list[Hit]]) -> Response:
        results = [
            [
                {"id": id_, "score": score, "text": text, "fields": fields, "matched": matched}
                for id_, score, text, fields, matched in hits
            ]
            for hits in answers
        ]
        return served.reply(results=results if batched else results[0])

    hits = len(queries) * min(asked.k, len(index.store))
    light = not asked.filter and len(queries) <= _LIGHT_QUERIES and hits <= _LIGHT_RESULTS
    if queries and light and sum(map(len, queries)) <= _LIGHT_CHARS:
        [answers] = await served.state.searcher.search(index.engine, [index.plan(asked)])
        return reply(answers)
    values = _VALUES_PER_HIT + index.store.bytes_per_hit // _BYTES_PER_VALUE
    served.check_reply_size(hits * values, "queries")
    return await served.run(lambda: reply(served.answer(asked)))
