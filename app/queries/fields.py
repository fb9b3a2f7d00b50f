"""The fields that requests and replies share, with the operator's limits on them."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
)
from typing_extensions import TypedDict

from app.queries.encoding import Encoding
from wordkiln.errors import TooLarge
from wordkiln.specs.base import Spec
from wordkiln.vectors.results import Missing, Pooling

Item = TypeVar("Item")

_LARGEST = 2**31 - 1
_CLOSED = ConfigDict(extra="forbid", allow_inf_nan=False)


def _within_batch_limit(items: list[Any], info: ValidationInfo) -> list[Any]:
    if info.context and len(items) > info.context.max_batch:
        raise TooLarge(
            f"{info.field_name} has {len(items):,} items, and the limit is "
            f"{info.context.max_batch:,}. Send smaller batches, or raise WORDKILN_MAX_BATCH.",
            param=info.field_name,
        )
    return items


def _within_text_limit(text: str, info: ValidationInfo) -> str:
    if info.context and len(text) > info.context.max_text_length:
        raise TooLarge(
            f"A text has {len(text):,} characters, and the limit is "
            f"{info.context.max_text_length:,}. Split it, or raise WORDKILN_MAX_TEXT_LENGTH.",
            param=info.field_name,
        )
    return text


def _within_k_limit(k: int, info: ValidationInfo) -> int:
    if info.context and k > info.context.max_k:
        raise ValueError(f"The limit is {info.context.max_k:,}; lower it, or raise WORDKILN_MAX_K")
    return k


Batch = Annotated[list[Item], Field(fail_fast=True), AfterValidator(_within_batch_limit)]
Word = Annotated[str, Field(max_length=10_000)]
Text = Annotated[str, AfterValidator(_within_text_limit)]
K = Annotated[int, Field(ge=1, description="How many results."), AfterValidator(_within_k_limit)]
Offset = Annotated[int, Field(ge=0, le=_LARGEST, description="How many to pass over.")]
PageSize = Annotated[int, Field(ge=1, le=10_000, description="How many to list.")]
TopWords = Annotated[
    int | None, Field(ge=1, le=_LARGEST, description="Answer from this many of the first words.")
]
Exact = Annotated[bool, Field(description="Pass over the approximate index, if there is one.")]
OnMissing = Annotated[Missing, Field(description="Refuse an unknown word, or give null for it.")]
PoolingChoice = Annotated[
    Pooling | None, Field(description="How words are weighted. Empty means the version's default.")
]
VectorEncoding = Annotated[Encoding, Field(description="`base64` is little-endian float32.")]
Vector = list[float] | str


class TextSide(TypedDict):
    __pydantic_config__ = _CLOSED  # type: ignore[misc]
    text: Text


class VectorSide(TypedDict):
    __pydantic_config__ = _CLOSED  # type: ignore[misc]
    vector: Annotated[list[float], Field(fail_fast=True)]


def _kind_of_side(side: Any) -> str | None:
    if isinstance(side, dict):
        return "<vector>" if "vector" in side else "<text>" if "text" in side else None
    return "<word>" if isinstance(side, str) else None


Side = Annotated[
    Annotated[Word, Tag("<word>")]
    | Annotated[TextSide, Tag("<text>")]
    | Annotated[VectorSide, Tag("<vector>")],
    Discriminator(
        _kind_of_side,
        custom_error_type="side",
        custom_error_message='Give a word, {"text": "..."} or {"vector": [...]}',
    ),
]


class Asked(Spec):
    """A query string or a body."""


class Reply(BaseModel):
    """Replies are described by subclasses of this, and written by `Served.reply`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str
    version: int


def example(**body: Any) -> ConfigDict:
    """The configuration of a body whose documentation shows this example."""
    return ConfigDict(json_schema_extra={"examples": [body]})
