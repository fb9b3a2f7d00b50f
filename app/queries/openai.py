"""Text vectors by OpenAI's protocol, for the clients that people already have."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, field_validator

from app.errors import BadRequest
from app.queries.encoding import Encoding, encode_vector
from app.queries.schemas import Reply, Vector
from app.queries.served import open_served
from wordkiln.errors import InvalidInput
from wordkiln.queries.fields import PoolingChoice, Text, Texts, example
from wordkiln.specs.base import Spec

router = APIRouter(prefix="/v1", tags=["texts"])

MAX_INPUTS = 2048

Inputs = Annotated[Texts, Field(min_length=1, max_length=MAX_INPUTS)]


class EmbeddingsBody(Spec):
    model_config = example(model="wiki", input=["the king and the queen"])
    model: str
    """A version: `wiki@3`, `wiki@staging` or `wiki`."""
    input: Inputs
    encoding_format: Encoding | None = "float"
    dimensions: int | None = Field(None, ge=1)
    """If given, it must be the model's own."""
    user: str | None = None
    """Ignored."""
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
    embedding: Vector = Field(description="Of length 1, or zeros if no word is known.")


class Usage(BaseModel):
    prompt_tokens: int
    total_tokens: int


class EmbeddingsReply(Reply):
    object: Literal["list"]
    data: list[Embedding]
    usage: Usage


@router.post("/embeddings", response_model=EmbeddingsReply)
async def embeddings(request: Request, asked: EmbeddingsBody) -> Response:
    """A unit vector for each text."""
    served = await open_served(request, asked.model)
    dim, encoding = served.words("embed").embeddings.dim, asked.encoding_format or "float"
    if asked.dimensions not in (None, dim):
        raise InvalidInput(
            f"{served.record.name} has {dim} dimensions, and word vectors lose their meaning when "
            "cut short. Leave dimensions out, or train a model with that dim.",
            param="dimensions",
        )

    def reply() -> Response:
        rows = served.model.text_vectors(asked.input, pooling=asked.pooling, normalize=True)
        data = [
            {"object": "embedding", "index": at, "embedding": encode_vector(row.vector, encoding)}
            for at, row in enumerate(rows)
        ]
        tokens = sum(row.tokens for row in rows)
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return served.reply(object="list", data=data, usage=usage)

    served.check_reply_size(len(asked.input) * dim, "input")
    return await served.run(reply)
