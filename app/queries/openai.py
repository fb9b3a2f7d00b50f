"""Text vectors through OpenAI's embeddings API, so that its clients work unchanged."""

from binascii import b2a_base64
from collections.abc import Iterator
from itertools import count
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, field_validator

from app.errors import BadRequest
from app.queries.schemas import Reply, Vector
from app.queries.served import open_served
from wordkiln.core.queries.fields import Text, Texts, example
from wordkiln.core.specs.base import Spec
from wordkiln.errors import TooLarge
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.queries.fields import Dimensions, Encoding, PoolingChoice
from wordkiln.vectors.queries.texts import EmbedRequest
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
    """Ignored: a model has no context window, so a text is always read whole."""
    input_type: Literal["query", "passage", "document"] | None = None
    """Ignored: queries and documents are embedded alike."""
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
    if not isinstance(words := served.kind, Words):
        raise words.unsuited(EmbedRequest)
    embedding = EmbedRequest.model_construct(
        texts=[*body.input], pooling=body.pooling, normalize=True, dimensions=body.dimensions
    )
    usage, places = {"prompt_tokens": 0, "total_tokens": 0}, count()

    def rows(part: EmbedRequest) -> list[dict[str, Any]]:
        vectors, tokens, _ = words.pool(part)
        usage["prompt_tokens"] = usage["total_tokens"] = usage["total_tokens"] + int(tokens.sum())
        found = _in_base64(vectors) if body.encoding_format == "base64" else vectors
        return [{"object": "embedding", "index": next(places), "embedding": row} for row in found]

    def reply(parts: Iterator[EmbedRequest]) -> Response:
        return served.long_reply({"object": "list", "data": map(rows, parts), "usage": usage})

    try:
        return await served.run(embedding, reply)
    except TooLarge as error:
        error.param = "input"
        raise


def _in_base64(vectors: Floats) -> list[orjson.Fragment]:
    """Return each row as finished JSON, which orjson copies without looking for escapes."""
    rows = vectors.astype("<f4", copy=False)
    return [orjson.Fragment(b'"%b"' % b2a_base64(row.data, newline=False)) for row in rows]
