"""How alike words, texts and vectors are: in pairs, in a group, and along axes."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.schemas import Reply, query_router
from app.queries.served import ServedModel, in_stretches
from wordkiln.core.queries.fields import Text
from wordkiln.core.specs.base import Spec
from wordkiln.errors import UnknownWord
from wordkiln.vectors.results import Metric
from wordkiln.words.queries.groups import OddOneOutRequest, ProjectRequest
from wordkiln.words.queries.vectors import SimilarityRequest

router = query_router("words")


class SimilarityQuery(Spec):
    a: Text = Field(examples=["king"])
    b: Text = Field(examples=["queen"])
    metric: Metric = "cosine"
    """The Euclidean score is the distance between the raw vectors."""


class ScoreReply(Reply):
    score: float


class ScoresReply(Reply):
    scores: list[float | None]


class OddOneOutReply(Reply):
    word: str
    scores: list[float | None]
    """Each word's cosine with the mean of them all, in the order asked."""


class ProjectedWord(BaseModel):
    word: str
    coordinates: list[float] | None


class ProjectReply(Reply):
    data: list[ProjectedWord]


@router.get("/similarity", response_model=ScoreReply)
async def similarity(served: ServedModel, asked: Annotated[SimilarityQuery, Query()]) -> Response:
    """How alike two words are. A tf-idf model takes them as texts."""
    model = served.model
    request = SimilarityRequest.model_construct(pairs=[(asked.a, asked.b)], metric=asked.metric)
    try:
        return await served.run(request, lambda _: served.reply(score=served.answer(request)[0]))
    except UnknownWord as error:
        error.param = "b" if asked.a in model else "a"
        raise


@router.post("/similarity", response_model=ScoresReply)
async def similarity_batch(served: ServedModel, asked: SimilarityRequest) -> Response:
    """How alike the sides of each pair are. A side is a word, a text or a vector."""
    return await served.run_batch(asked, "scores", served.answer)


@router.post("/odd-one-out", response_model=OddOneOutReply)
async def odd_one_out(served: ServedModel, asked: OddOneOutRequest) -> Response:
    """The word that goes least with the others."""
    return await served.run(asked, lambda _: served.reply(**served.answer(asked)._asdict()))


@router.post("/project", response_model=ProjectReply)
async def project(served: ServedModel, asked: ProjectRequest) -> Response:
    """Coordinates for plotting words: on axes that you name, or else by PCA."""
    return await served.run(
        asked, lambda _: served.long_reply(data=in_stretches(served.answer(asked)))
    )
