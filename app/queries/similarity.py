"""How alike words, texts and vectors are: in pairs, in a group, and along axes."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.fields import Asked, Batch, OnMissing, Reply, Side, Text, Word, example
from app.queries.route import query_router
from app.queries.served import ServedModel, objects
from wordkiln.vectors.results import Metric

router = query_router("words")

_MAX_AXES = 64


class SimilarityQuery(Asked):
    a: Text = Field(examples=["king"])
    b: Text = Field(examples=["queen"])
    metric: Metric = "cosine"
    """The Euclidean score is the distance between the raw vectors."""


class SimilarityBody(Asked):
    model_config = example(pairs=[["king", "queen"], ["king", {"text": "a royal man"}]])
    pairs: Batch[tuple[Side, Side]]
    metric: Metric = "cosine"
    """The Euclidean score is the distance between the raw vectors."""
    missing: OnMissing = "error"


class ScoreReply(Reply):
    score: float


class ScoresReply(Reply):
    scores: list[float | None]


class OddOneOutBody(Asked):
    model_config = example(words=["king", "queen", "prince", "river"])
    words: Batch[Word]
    missing: OnMissing = "error"


class OddOneOutReply(Reply):
    word: str
    scores: list[float | None]
    """Each word's cosine with the mean of them all, in the order asked."""


class ProjectBody(Asked):
    model_config = example(words=["king", "queen", "prince"], axes=[[["man"], ["woman"]]])
    words: Batch[Word]
    axes: Batch[tuple[Batch[Word], Batch[Word]]] | None = Field(None, max_length=_MAX_AXES)
    """Each axis runs from the mean of its first list of words to the mean of its second."""
    dimensions: int = Field(2, ge=1, le=_MAX_AXES)
    """Without axes, how many principal components to give."""
    missing: OnMissing = "error"


class ProjectedWord(BaseModel):
    word: str
    coordinates: list[float] | None


class ProjectReply(Reply):
    data: list[ProjectedWord]


@router.get("/similarity", response_model=ScoreReply)
async def similarity(served: ServedModel, asked: Annotated[SimilarityQuery, Query()]) -> Response:
    """How alike two words are. A tf-idf model takes them as texts."""
    model = served.model
    return await served.run(
        lambda: served.reply(score=model.similarity(asked.a, asked.b, metric=asked.metric)),
        light=model.is_dense,
    )


@router.post("/similarity", response_model=ScoresReply)
async def similarity_batch(served: ServedModel, asked: SimilarityBody) -> Response:
    """How alike the sides of each pair are. A side is a word, a text or a vector."""

    def reply() -> Response:
        scores = served.model.similarities(asked.pairs, metric=asked.metric, missing=asked.missing)
        return served.reply(scores=scores)

    return await served.run(reply)


@router.post("/odd-one-out", response_model=OddOneOutReply)
async def odd_one_out(served: ServedModel, asked: OddOneOutBody) -> Response:
    """The word that goes least with the others."""

    def reply() -> Response:
        word, scores = served.model.odd_one_out(asked.words, missing=asked.missing)
        return served.reply(word=word, scores=scores)

    served.check_reply_size(len(asked.words) * served.model.embeddings.dim, "words")
    return await served.run(reply)


@router.post("/project", response_model=ProjectReply)
async def project(served: ServedModel, asked: ProjectBody) -> Response:
    """Coordinates for plotting words: on axes that you name, or else by PCA."""

    def reply() -> Response:
        points = served.model.project(
            asked.words, asked.axes, dimensions=asked.dimensions, missing=asked.missing
        )
        return served.reply(data=objects(points))

    words = len(asked.words) + sum(len(end) for axis in asked.axes or () for end in axis)
    served.check_reply_size(words * served.model.embeddings.dim, "words")
    return await served.run(reply)
