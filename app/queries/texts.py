"""Queries on texts: their tokens, their vectors, their order by a query, and what comes next."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.encoding import NPY_REPLY, encode_vector
from app.queries.fields import (
    Asked,
    Batch,
    K,
    Offset,
    PageSize,
    PoolingChoice,
    Reply,
    Text,
    Vector,
    VectorEncoding,
    example,
)
from app.queries.route import query_router
from app.queries.served import ServedLanguage, ServedModel, objects
from wordkiln.vectors.results import Ranking

router = query_router("texts")


class TokenizeBody(Asked):
    model_config = example(texts=["The King of New York"])
    texts: Batch[Text]


class TokenizeReply(Reply):
    data: list[list[str]]


class PhrasesQuery(Asked):
    offset: Offset = 0
    limit: PageSize = 100


class ScoredPhrase(BaseModel):
    phrase: str
    score: float
    count: int


class PhrasesReply(Reply):
    total: int
    data: list[ScoredPhrase]


class EmbedBody(Asked):
    model_config = example(texts=["the king and the queen"])
    texts: Batch[Text]
    pooling: PoolingChoice = None
    normalize: bool = False
    """Scale each vector to length 1."""
    encoding_format: VectorEncoding = "float"


class EmbeddedText(BaseModel):
    vector: Vector = Field(description="Zeros if no token is known.")
    tokens: int
    known: int = Field(description="How many of the tokens have a vector.")


class EmbedReply(Reply):
    dim: int
    data: list[EmbeddedText]


class RankBody(Asked):
    model_config = example(query="king", texts=["a river by the city", "the king and the queen"])
    query: Text
    texts: Batch[Text]
    k: K | None = None
    """How many results. Empty means all."""
    weighting: Ranking | None = None
    """For tf-idf models. Empty means `bm25`."""
    pooling: PoolingChoice = None


class RankedText(BaseModel):
    index: int
    score: float


class RankReply(Reply):
    results: list[RankedText]


class NextWordsBody(Asked):
    model_config = example(text="the king of", k=3)
    text: Text
    k: K = 10


class LikelyWord(BaseModel):
    word: str
    probability: float


class NextWordsReply(Reply):
    results: list[LikelyWord]


@router.post("/tokenize", response_model=TokenizeReply)
async def tokenize(served: ServedModel, asked: TokenizeBody) -> Response:
    """Texts as the version's pipeline cuts them, with phrases joined."""
    return await served.run(lambda: served.reply(data=served.model.tokenize(asked.texts)))


@router.get("/phrases", response_model=PhrasesReply)
async def phrases(served: ServedModel, asked: Annotated[PhrasesQuery, Query()]) -> Response:
    """The phrases that the version learned, best first."""

    def reply() -> Response:
        page = served.model.phrases(asked.offset, asked.limit)
        return served.reply(total=len(served.model.content.pipeline.phrases), data=objects(page))

    return await served.run(reply)


@router.post("/embed", response_model=EmbedReply, responses=NPY_REPLY)
async def embed(served: ServedModel, asked: EmbedBody) -> Response:
    """A vector for each text: the weighted mean of its words' vectors."""
    model, texts, dim = served.model, asked.texts, served.model.embeddings.dim

    def reply() -> Response:
        if served.wants_npy:
            matrix = model.embed(texts, pooling=asked.pooling, normalize=asked.normalize)
            return served.reply_npy(matrix)
        data = [
            row._asdict() | {"vector": encode_vector(row.vector, asked.encoding_format)}
            for row in model.text_vectors(texts, pooling=asked.pooling, normalize=asked.normalize)
        ]
        return served.reply(dim=dim, data=data)

    served.check_reply_size(len(texts) * dim, "texts")
    return await served.run(reply)


@router.post("/rank", response_model=RankReply)
async def rank(served: ServedModel, asked: RankBody) -> Response:
    """The texts in order of how well they match a query.

    A tf-idf model scores by BM25 or by cosine; a dense one by the cosine of text vectors.
    """

    def reply() -> Response:
        results = served.model.rank(
            asked.query, asked.texts, asked.k, weighting=asked.weighting, pooling=asked.pooling
        )
        return served.reply(results=objects(results))

    return await served.run(reply)


@router.post("/next-words", response_model=NextWordsReply)
async def next_words(served: ServedLanguage, asked: NextWordsBody) -> Response:
    """The words most likely to follow a text. Only for `nnlm` models."""
    return await served.run(
        lambda: served.reply(results=objects(served.model.next_words(asked.text, asked.k)))
    )
