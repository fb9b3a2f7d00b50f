"""Text vectors through OpenAI's embeddings API, so that its clients work unchanged."""

from binascii import b2a_base64
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Annotated, Any, Literal, cast

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, field_validator

from app.errors import BadRequest
from app.queries.schemas import Reply, Vector
from app.queries.served import open_served
from wordkiln.core.queries.fields import Text, Texts, example
from wordkiln.core.specs.base import Spec
from wordkiln.encoders.model import Transformer
from wordkiln.errors import TooLarge
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.queries.fields import Dimensions, Encoding, PoolingChoice
from wordkiln.vectors.queries.texts import EmbedRequest
from wordkiln.vectors.results import EncodedText, TextVectors
from wordkiln.words.model import Words

router = APIRouter(prefix="/v1", tags=["texts"])

MAX_INPUTS = 2048

Inputs = Annotated[Texts, Field(min_length=1, max_length=MAX_INPUTS)]


class EmbeddingsBody(Spec):
    model_config = example(model="wiki", input=["the king and the queen"])
    model: str
    """A version: `wiki@3`, `wiki@staging` or `wiki`."""
    input: Inputs
    encoding_format: Encoding | None = "float"
    dimensions: Dimensions = None
    user: str | None = None
    """Ignored."""
    truncate: bool | Literal["NONE", "START", "END"] | None = None
    """An encoder reads the start of a text that is too long. false, NONE and START refuse it."""
    input_type: Literal["query", "passage", "document"] | None = None
    """Chooses an encoder's prompt. Word vectors embed queries and documents alike."""
    pooling: PoolingChoice = None

    @field_validator("input", mode="before", json_schema_input_type=Text | Inputs)
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        match given:
            case str():
                return [given]
            case [int() | [int(), *_], *_]:
                raise BadRequest(
                    "input holds token ids, which mean nothing to this model; send strings. With "
                    "LangChain, pass check_embedding_ctx_length=False to OpenAIEmbeddings.",
                    param="input",
                )
        return given


class Embedding(BaseModel):
    object: Literal["embedding"]
    index: int
    embedding: Vector = Field(
        description="Of length 1, and hashed from the text if no word is known."
    )
    truncated: bool = Field(False, description="Whether an encoder read only the text's start.")


class Usage(BaseModel):
    prompt_tokens: int
    total_tokens: int


class EmbeddingsReply(Reply):
    object: Literal["list"]
    data: list[Embedding]
    usage: Usage


@router.post("/embeddings", response_model=EmbeddingsReply)
async def embeddings(request: Request, body: EmbeddingsBody) -> Response:
    """A unit vector for each text."""
    served = await open_served(request, body.model)
    if not isinstance(kind := served.kind, Words | Transformer):
        raise kind.unsuited(EmbedRequest)
    embedding = EmbedRequest.model_construct(
        texts=[*body.input],
        pooling=body.pooling,
        normalize=True,
        dimensions=body.dimensions,
        input_type="document" if body.input_type == "passage" else body.input_type,
        truncate=body.truncate in (None, True, "END"),
        encoding_format="float",
    )
    usage, places = {"prompt_tokens": 0, "total_tokens": 0}, count()

    def rows(vectors: Iterable[Floats], tokens: int) -> list[dict[str, Any]]:
        usage["prompt_tokens"] = usage["total_tokens"] = usage["total_tokens"] + tokens
        found = map(_in_base64, vectors) if body.encoding_format == "base64" else vectors
        return [{"object": "embedding", "index": next(places), "embedding": row} for row in found]

    def pooled_rows(part: EmbedRequest) -> list[dict[str, Any]]:
        vectors, tokens, _ = cast(Words, kind).pool(part)
        return rows(vectors, int(tokens.sum()))

    def encoded_rows(result: TextVectors) -> list[dict[str, Any]]:
        texts = cast(list[EncodedText], result.data)
        made = rows([text.vector for text in texts], sum(text.tokens for text in texts))
        return [row | {"truncated": text.truncated} for row, text in zip(made, texts, strict=True)]

    def reply(data: Iterator[list[dict[str, Any]]]) -> Response:
        return served.long_reply({"object": "list", "data": data, "usage": usage})

    try:
        if isinstance(kind, Words):
            return await served.run(embedding, lambda parts: reply(map(pooled_rows, parts)))
        return await served.answer_with(embedding, lambda found: reply(map(encoded_rows, found)))
    except TooLarge as error:
        error.param = "input"
        raise


def _in_base64(vector: Floats) -> orjson.Fragment:
    """Return a vector as finished JSON, which orjson copies without looking for escapes."""
    data = vector.astype("<f4", copy=False).data
    return orjson.Fragment(b'"%b"' % b2a_base64(data, newline=False))
