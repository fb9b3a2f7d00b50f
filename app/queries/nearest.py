"""Neighbours and analogies."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.fields import (
    Asked,
    Batch,
    Exact,
    K,
    OnMissing,
    Reply,
    Side,
    TopWords,
    Word,
    example,
)
from app.queries.route import query_router
from app.queries.served import Served, ServedModel
from wordkiln.vectors import nearest
from wordkiln.vectors.nearest import Answers, Plan
from wordkiln.vectors.results import Method

router = query_router("words")

# Requests up to this size are planned on the event loop and share passes with other requests.
_LIGHT_QUERIES = 8
_LIGHT_RESULTS = 400
# A result takes about as much memory as this many numbers.
_VALUES_PER_RESULT = 10

Expression = Annotated[
    Word | None, Field(description='Like `king - man + woman`. Quote words with + or -: `"c++"`.')
]


class SearchOptions(Asked):
    k: K = 10
    top_words: TopWords = None
    exact: Exact = False


class NeighborsQuery(SearchOptions):
    word: Word = Field(examples=["king"])


class NeighborsBody(SearchOptions):
    model_config = example(queries=["king", {"text": "a river by the city"}], k=3)
    queries: Batch[Side]
    within: Batch[Word] | None = None
    """Answer from these words only."""
    exclude: Batch[Word] = Field(default_factory=list)
    """Never answer with these words."""
    missing: OnMissing = "error"


class AnalogyOptions(SearchOptions):
    method: Method = "add"
    """3CosAdd or 3CosMul."""


class AnalogyQuery(AnalogyOptions):
    positive: Batch[Word] = Field([], examples=[["king", "woman"]])
    negative: Batch[Word] = Field([], examples=[["man"]])
    expression: Expression = None


class Analogy(Asked):
    positive: Batch[Word] = Field(default_factory=list)
    negative: Batch[Word] = Field(default_factory=list)
    expression: Expression = None


class AnalogyBody(AnalogyOptions):
    model_config = example(queries=[{"expression": "king - man + woman"}], k=3)
    queries: Batch[Analogy]
    missing: OnMissing = "error"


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
    plan = partial(nearest.plan_neighbors, served.model.embeddings, [asked.word])
    return await _search(served, plan, asked, None)


@router.post("/neighbors", response_model=BatchResultsReply)
async def neighbors_batch(served: ServedModel, asked: NeighborsBody) -> Response:
    """The neighbours of many words, texts or vectors."""
    embeddings, queries, within = served.model.embeddings, asked.queries, asked.within
    options: dict[str, Any] = {"exclude": asked.exclude, "missing": asked.missing}
    if within is not None:
        served.check_reply_size(len(within) * embeddings.dim, "within")
        _check_size(served, len(queries), min(asked.k, len(within)))
        search = partial(served.model.neighbors_batch, within=within, top_words=asked.top_words)
        return await served.run(lambda: _reply(served, search(queries, asked.k, **options), True))
    plan = partial(nearest.plan_neighbors, embeddings, queries, **options)
    light = len(asked.exclude) <= _LIGHT_RESULTS and not any(map(_is_text, queries))
    return await _search(served, plan, asked, queries, light=light)


@router.get("/analogy", response_model=ResultsReply)
async def analogy(served: ServedModel, asked: Annotated[AnalogyQuery, Query()]) -> Response:
    """The words nearest to the positive words less the negative ones, other than those words."""
    embeddings = served.model.embeddings
    plan = partial(nearest.plan_analogies, embeddings, [vars(asked)], method=asked.method)
    return await _search(served, plan, asked, None, light=asked.method == "add")


@router.post("/analogy", response_model=BatchResultsReply)
async def analogy_batch(served: ServedModel, asked: AnalogyBody) -> Response:
    """Many analogies."""
    embeddings, queries = served.model.embeddings, list(map(vars, asked.queries))
    plan = partial(
        nearest.plan_analogies, embeddings, queries, method=asked.method, missing=asked.missing
    )
    return await _search(served, plan, asked, queries, light=asked.method == "add")


async def _search(
    served: Served,
    make_plan: Callable[..., Plan],
    options: SearchOptions,
    batch: Sequence[object] | None,
    *,
    light: bool = True,
) -> Response:
    """Answer a batch of queries, or a single one if `batch` is None."""
    embeddings, batched = served.model.embeddings, batch is not None
    count = 1 if batch is None else len(batch)

    def plan() -> Plan:
        return make_plan(options.k, top_words=options.top_words, exact=options.exact)

    if light and count <= _LIGHT_QUERIES and count * options.k <= _LIGHT_RESULTS:
        planned = plan()
        hits = await served.state.searcher.search(embeddings, list(filter(None, planned)))
        return _reply(served, nearest.name_hits(embeddings, planned, hits), batched)
    _check_size(served, count, options.k)
    return await served.run(lambda: _reply(served, nearest.answer(embeddings, plan()), batched))


def _check_size(served: Served, queries: int, k: int) -> None:
    embeddings = served.model.embeddings
    results = min(k, len(embeddings.vocabulary))
    served.check_reply_size(queries * max(results * _VALUES_PER_RESULT, embeddings.dim), "queries")


def _is_text(side: object) -> bool:
    return isinstance(side, dict) and "text" in side


def _reply(served: Served, answers: Answers, batched: bool) -> Response:
    results = [
        None if found is None else [{"word": word, "score": score} for word, score in found]
        for found in answers
    ]
    return served.reply(results=results if batched else results[0])
