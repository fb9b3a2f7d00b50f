"""A version's words and their vectors."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.encoding import NPY_REPLY, encode_vector
from app.queries.schemas import Reply, Vector, VectorEncoding, query_router
from app.queries.served import Served, ServedModel, in_stretches
from wordkiln.core.queries.fields import Batch, Word
from wordkiln.errors import UnknownWord
from wordkiln.vectors.results import Source
from wordkiln.words.queries.vectors import VectorOptions, VectorsRequest, VocabularyRequest

router = query_router("words")


class VocabularyEntry(BaseModel):
    word: str
    index: int
    count: int | None


class VocabularyReply(Reply):
    total: int
    """How many words have the prefix."""
    data: list[VocabularyEntry]


class VectorsQuery(VectorOptions):
    batch = "word"

    word: Batch[Word] = Field(examples=[["king"]])
    encoding_format: VectorEncoding = "float"

    @property
    def words(self) -> list[str]:
        return self.word


class VectorsBody(VectorsRequest):
    encoding_format: VectorEncoding = "float"


class FoundVector(BaseModel):
    word: str
    key: str | None = Field(description="The entry that matched.")
    vector: Vector | None
    source: Source


class VectorsReply(Reply):
    dim: int
    data: list[FoundVector]


@router.get("/vocabulary", response_model=VocabularyReply)
async def vocabulary(served: ServedModel, asked: Annotated[VocabularyRequest, Query()]) -> Response:
    """Words by falling count, ties by word.

    Imports keep their file's order, fine-tuning appends, and tf-idf has its columns' order.
    """

    def reply(_: object) -> Response:
        page = served.answer(asked)
        return served.long_reply(total=page.total, data=in_stretches(page.data))

    return await served.run(asked, reply)


@router.get("/vectors", response_model=VectorsReply, responses=NPY_REPLY)
async def vectors(served: ServedModel, asked: Annotated[VectorsQuery, Query()]) -> Response:
    """The vector of each `word`."""
    try:
        return await _vectors(served, asked)
    except UnknownWord as error:
        error.param = "word"
        raise


@router.post("/vectors", response_model=VectorsReply, responses=NPY_REPLY)
async def vectors_batch(served: ServedModel, asked: VectorsBody) -> Response:
    """The vectors of many words. As npy with `missing: zeros`, this is an embedding matrix."""
    return await _vectors(served, asked)


async def _vectors(served: Served, asked: VectorsQuery | VectorsBody) -> Response:
    dim, encoding = served.words("vectors").embeddings.dim, asked.encoding_format
    if served.wants_npy:
        return await served.run_matrix(asked)

    def rows(part: VectorOptions) -> list[dict[str, Any]]:
        return [
            {"word": word, "key": key, "vector": encode_vector(vector, encoding), "source": source}
            for word, key, vector, source in served.answer(part)
        ]

    return await served.run_batch(asked, "data", rows, dim=dim)
