"""Queries on texts: their tokens, their vectors, their order by a query, and what comes next."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.encoding import NPY_REPLY, encode_vector
from app.queries.schemas import Reply, Vector, VectorEncoding, query_router
from app.queries.served import Served, ServedLanguage, ServedModel, in_stretches, objects
from wordkiln.vectors.queries.texts import (
    EmbedRequest,
    NextWordsRequest,
    PhrasesRequest,
    RankRequest,
    TokenizeRequest,
)
from wordkiln.vectors.results import Ranked

router = query_router("texts")


class TokenizeReply(Reply):
    data: list[list[str]]


class ScoredPhrase(BaseModel):
    phrase: str
    score: float
    count: int


class PhrasesReply(Reply):
    total: int
    data: list[ScoredPhrase]


class EmbedBody(EmbedRequest):
    encoding_format: VectorEncoding = "float"


class EmbeddedText(BaseModel):
    vector: Vector = Field(description="With no known token: zeros, or hashed if normalised.")
    tokens: int
    known: int = Field(description="How many of the tokens have a vector.")


class EmbedReply(Reply):
    dim: int
    data: list[EmbeddedText]


class RankedText(BaseModel):
    index: int
    score: float


class RankReply(Reply):
    results: list[RankedText]


class LikelyWord(BaseModel):
    word: str
    probability: float


class NextWordsReply(Reply):
    results: list[LikelyWord]


@router.post("/tokenize", response_model=TokenizeReply)
async def tokenize(served: ServedModel, asked: TokenizeRequest) -> Response:
    """Texts as the version's pipeline cuts them, with phrases joined."""
    return await served.run_batch(asked, "data", served.answer)


@router.get("/phrases", response_model=PhrasesReply)
async def phrases(served: ServedModel, asked: Annotated[PhrasesRequest, Query()]) -> Response:
    """The phrases that the version learned, best first."""

    def reply(_: object) -> Response:
        page = served.answer(asked)
        return served.reply(total=len(served.model.content.pipeline.phrases), data=objects(page))

    return await served.run(asked, reply)


@router.post("/embed", response_model=EmbedReply, responses=NPY_REPLY)
async def embed(served: ServedModel, asked: EmbedBody) -> Response:
    """A vector for each text: the weighted mean of its words' vectors."""
    if served.wants_npy:
        return await served.run_matrix(asked)

    def rows(part: EmbedBody) -> list[dict[str, Any]]:
        return [
            row._asdict() | {"vector": encode_vector(row.vector, asked.encoding_format)}
            for row in served.answer(part)
        ]

    return await served.run_batch(asked, "data", rows, dim=asked.dimensions or served.model.dim)


@router.post("/rank", response_model=RankReply)
async def rank(served: ServedModel, asked: RankRequest) -> Response:
    """The texts in order of how well they match a query.

    A tf-idf model scores by BM25 or by cosine; a dense one by the cosine of text vectors.
    """

    def reply(parts: Iterator[RankRequest]) -> Response:
        return served.long_reply(results=in_stretches(asked.best(ranked_in_parts(served, parts))))

    return await served.run(asked, reply)


@router.post("/next-words", response_model=NextWordsReply)
async def next_words(served: ServedLanguage, asked: NextWordsRequest) -> Response:
    """The words most likely to follow a text (`nnlm`), or the items to join a basket."""
    return await served.run(asked, lambda _: served.reply(results=objects(served.answer(asked))))


def ranked_in_parts(served: Served, parts: Iterator[RankRequest]) -> list[Ranked]:
    """The best of each part, with their places in the whole batch."""
    ranked, start = list[Ranked](), 0
    for part in parts:
        ranked += [Ranked(start + index, score) for index, score in served.answer(part)]
        start += len(part.texts)
    return ranked
