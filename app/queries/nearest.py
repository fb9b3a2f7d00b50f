"""Neighbours and analogies."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.schemas import Reply, query_router
from app.queries.served import Served, ServedModel
from wordkiln.errors import UnknownWord
from wordkiln.queries.fields import Batch, Word
from wordkiln.queries.nearest import (
    AnalogyOptions,
    AnalogyRequest,
    Answers,
    Expression,
    NearestOptions,
    NeighborsRequest,
)
from wordkiln.vectors.nearest import Plan, name_hits

router = query_router("words")

# Requests up to this size are planned on the event loop and share passes with other requests.
_LIGHT_QUERIES = 8
_LIGHT_RESULTS = 400
# A result takes about as much memory as this many numbers.
_VALUES_PER_RESULT = 10


class NeighborsQuery(NearestOptions):
    word: Word = Field(examples=["king"])


class AnalogyQuery(AnalogyOptions):
    positive: Batch[Word] = Field([], examples=[["king", "woman"]])
    negative: Batch[Word] = Field([], examples=[["man"]])
    expression: Expression = None


class ScoredWord(BaseModel):
    word: str
    score: float


class ResultsReply(Reply):
    results: list[ScoredWord]


class BatchResultsReply(Reply):
    results: list[list[ScoredWord] | None]


@router.get("/neighbors", response_model=ResultsReply)
async def neighbors(served: ServedModel, asked: Annotated[NeighborsQuery, Query()]) -> Response:
    """The words with the highest cosine to a word."""
    request = NeighborsRequest.of(
        queries=[asked.word], k=asked.k, top_words=asked.top_words, exact=asked.exact
    )
    try:
        return await _search(served, request, served.words("neighbors").plan_neighbors, False)
    except UnknownWord as error:
        error.param = "word"
        raise


@router.post("/neighbors", response_model=BatchResultsReply)
async def neighbors_batch(served: ServedModel, asked: NeighborsRequest) -> Response:
    """The neighbours of many words, texts or vectors."""
    words = served.words("neighbors")
    light = asked.within is None and len(asked.exclude) <= _LIGHT_RESULTS
    light = light and not any(map(_is_text, asked.queries))
    return await _search(served, asked, words.plan_neighbors if light else None, True)


@router.get("/analogy", response_model=ResultsReply)
async def analogy(served: ServedModel, asked: Annotated[AnalogyQuery, Query()]) -> Response:
    """The words nearest to the positive words less the negative ones, other than those words."""
    options = dict(vars(asked))
    query = {name: options.pop(name) for name in ("positive", "negative", "expression")}
    return await _analogies(served, AnalogyRequest.of(queries=[query], **options), False)


@router.post("/analogy", response_model=BatchResultsReply)
async def analogy_batch(served: ServedModel, asked: AnalogyRequest) -> Response:
    """Many analogies."""
    return await _analogies(served, asked, True)


async def _analogies(served: Served, asked: AnalogyRequest, batched: bool) -> Response:
    plan = served.words("analogy").plan_analogy
    terms = (
        term
        for query in asked.queries
        for term in (*query.get("positive", ()), *query.get("negative", ()))
    )
    light = asked.method == "add" and len(asked.queries) <= _LIGHT_QUERIES
    light = light and asked.within is None and not any(map(_is_text, terms))
    return await _search(served, asked, plan if light else None, batched)


async def _search(
    served: Served,
    asked: NeighborsRequest | AnalogyRequest,
    plan: Callable[[Any], Plan] | None,
    batched: bool,
) -> Response:
    """`plan` is given if planning is quick enough for the event loop."""
    embeddings, count = served.model.embeddings, len(asked.queries)
    if plan and count <= _LIGHT_QUERIES and count * asked.k <= _LIGHT_RESULTS:
        planned = plan(asked)
        hits = await served.state.searcher.search(embeddings, list(filter(None, planned)))
        return _reply(served, name_hits(embeddings, planned, hits), batched)
    within = asked.within
    if within and embeddings.subwords:  # Each unknown word gets a vector.
        served.check_reply_size(len(within) * embeddings.dim, "within")
    results = min(asked.k, len(embeddings.vocabulary if within is None else within))
    served.check_reply_size(count * max(results * _VALUES_PER_RESULT, embeddings.dim), "queries")
    return await served.run(lambda: _reply(served, served.answer(asked), batched))


def _is_text(side: object) -> bool:
    return isinstance(side, list) or (isinstance(side, dict) and "text" in side)


def _reply(served: Served, answers: Answers, batched: bool) -> Response:
    results = [
        None if found is None else [{"word": word, "score": score} for word, score in found]
        for found in answers
    ]
    return served.reply(results=results if batched else results[0])
