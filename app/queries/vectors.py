"""A version's words and their vectors."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.queries.encoding import NPY_REPLY, encode_vector
from app.queries.fields import (
    Asked,
    Batch,
    Offset,
    PageSize,
    Reply,
    Vector,
    VectorEncoding,
    Word,
    example,
)
from app.queries.route import query_router
from app.queries.served import Served, ServedModel, objects
from wordkiln.vectors.results import MissingVector, Source

router = query_router("words")

_LIGHT_WORDS = 16


class VocabularyQuery(Asked):
    prefix: Word = Field("", examples=["ki"])
    """List only the words that begin with this."""
    offset: Offset = 0
    limit: PageSize = 100


class VocabularyEntry(BaseModel):
    word: str
    index: int
    count: int | None


class VocabularyReply(Reply):
    total: int
    """How many words have the prefix."""
    data: list[VocabularyEntry]


class VectorOptions(Asked):
    normalize: bool = False
    """Scale each vector to length 1."""
    missing: MissingVector = "error"
    """Refuse an unknown word, or give zeros or null as its vector."""
    encoding_format: VectorEncoding = "float"


class VectorsQuery(VectorOptions):
    word: Batch[Word] = Field(examples=[["king"]])


class VectorsBody(VectorOptions):
    model_config = example(words=["king", "queen"], missing="zeros")
    words: Batch[Word]


class FoundVector(BaseModel):
    word: str
    key: str | None = Field(description="The entry that matched.")
    vector: Vector | None
    source: Source


class VectorsReply(Reply):
    dim: int
    data: list[FoundVector]


@router.get("/vocabulary", response_model=VocabularyReply)
async def vocabulary(served: ServedModel, asked: Annotated[VocabularyQuery, Query()]) -> Response:
    """Words by falling count, ties by word.

    Imports keep their file's order, fine-tuning appends, and tf-idf has its columns' order.
    """

    def reply() -> Response:
        page = served.model.vocabulary(asked.prefix, asked.offset, asked.limit)
        return served.reply(total=page.total, data=objects(page.data))

    return await served.run(reply)


@router.get("/vectors", response_model=VectorsReply, responses=NPY_REPLY)
async def vectors(served: ServedModel, asked: Annotated[VectorsQuery, Query()]) -> Response:
    """The vector of each `word`."""
    return await _vectors(served, asked.word, asked)


@router.post("/vectors", response_model=VectorsReply, responses=NPY_REPLY)
async def vectors_batch(served: ServedModel, asked: VectorsBody) -> Response:
    """The vectors of many words. As npy with `missing: zeros`, this is an embedding matrix."""
    return await _vectors(served, asked.words, asked)


async def _vectors(served: Served, words: list[str], options: VectorOptions) -> Response:
    model, encoding = served.model, options.encoding_format
    dim, npy = model.embeddings.dim, served.wants_npy

    def reply() -> Response:
        if npy:
            matrix = model.vectors(words, normalize=options.normalize, missing=options.missing)
            return served.reply_npy(matrix)
        found = model.lookup(words, normalize=options.normalize, missing=options.missing)
        data = [
            {"word": word, "key": key, "vector": encode_vector(vector, encoding), "source": source}
            for word, key, vector, source in found
        ]
        return served.reply(dim=dim, data=data)

    served.check_reply_size(len(words) * dim, "words")
    return await served.run(reply, light=len(words) <= _LIGHT_WORDS)
