"""Neighbours and analogies."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.schemas import Reply, query_router
from app.queries.served import Served, ServedModel
from wordkiln.core.queries.fields import Batch, Word
from wordkiln.errors import UnknownWord
from wordkiln.words.nearest import Plan, name_hits
from wordkiln.words.queries.nearest import (
    AnalogyOptions,
    AnalogyRequest,
    Answers,
    Expression,
    NearestOptions,
    NeighborsRequest,
)

router = query_router("words")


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
        return await _search(served, request, batched=False)
    except UnknownWord as error:
        error.param = "word"
        raise


@router.post("/neighbors", response_model=BatchResultsReply)
async def neighbors_batch(served: ServedModel, asked: NeighborsRequest) -> Response:
    """The neighbours of many words, texts or vectors."""
    return await _search(served, asked, batched=True)


@router.get("/analogy", response_model=ResultsReply)
async def analogy(served: ServedModel, asked: Annotated[AnalogyQuery, Query()]) -> Response:
    """The words nearest to the positive words less the negative ones, other than those words."""
    options = dict(vars(asked))
    query = {name: options.pop(name) for name in ("positive", "negative", "expression")}
    return await _search(served, AnalogyRequest.of(queries=[query], **options), batched=False)


@router.post("/analogy", response_model=BatchResultsReply)
async def analogy_batch(served: ServedModel, asked: AnalogyRequest) -> Response:
    """Many analogies."""
    return await _search(served, asked, batched=True)


async def _search(
    served: Served, asked: NeighborsRequest | AnalogyRequest, batched: bool
) -> Response:
    """A light search is planned on the event loop, and shares a pass with other requests."""
    words = served.words(asked.name)
    plan: Callable[[Any], Plan] = getattr(words, f"plan_{asked.name}")
    if (cost := served.estimate(asked)) and cost.light:
        planned = plan(asked)
        hits = await served.state.searcher.search(words.embeddings, list(filter(None, planned)))
        results = _results(name_hits(words.embeddings, planned, hits))
        return served.reply(results=results if batched else results[0])

    def reply(parts: Iterator[Any]) -> Response:
        answers: Iterator[Answers]
        if asked.within is None:
            answers = map(served.answer, parts)
        else:
            candidates, exclude = words.candidates(asked.within), getattr(asked, "exclude", ())
            answers = (candidates.answer(plan(part), exclude) for part in parts)
        results = map(_results, answers)
        return served.long_reply(results=results if batched else next(results)[0])

    return await served.run(asked, reply)


def _results(answers: Answers) -> list[Any]:
    return [
        None if found is None else [{"word": word, "score": score} for word, score in found]
        for found in answers
    ]
