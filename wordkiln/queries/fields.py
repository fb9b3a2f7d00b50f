"""The types of the fields that requests share.

JSON must have the exact form. Python may also give any collection for a list, and an array for a
vector. Upper limits hold only in a server, which sets `LIMITS` for each request.
"""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Annotated, Any, Protocol, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    StrictInt,
    StrictStr,
    Tag,
    ValidationInfo,
)
from pydantic_core import core_schema
from typing_extensions import TypedDict

from wordkiln.errors import TooLarge
from wordkiln.vectors.results import Missing, Pooling

Item = TypeVar("Item")

CLOSED = ConfigDict(extra="forbid", allow_inf_nan=False)
_LARGEST = 2**31 - 1
_LONGEST_WORD = 10_000
_ITEM = (str, int, np.integer)


class Limits(Protocol):
    @property
    def max_batch(self) -> int: ...
    @property
    def max_text_length(self) -> int: ...
    @property
    def max_k(self) -> int: ...


LIMITS: ContextVar[Limits | None] = ContextVar("limits", default=None)


def in_python(convert: Callable[[Any], Any]) -> GetPydanticSchema:
    """Convert a value from Python before it is validated. JSON keeps its quicker path."""

    def schema(source: Any, handler: Any) -> core_schema.CoreSchema:
        plain = handler(source)
        converting = core_schema.no_info_before_validator_function(convert, plain)
        return core_schema.json_or_python_schema(plain, converting)

    return GetPydanticSchema(schema)


def served_up_to(limit: int) -> AfterValidator:
    """A server's limit on a number, or on the length of a string or a list."""

    def check(value: Any) -> Any:
        size = value if isinstance(value, int) else len(value)
        if size > limit and LIMITS.get():
            raise ValueError(f"The limit{'' if size is value else ' on its length'} is {limit:,}")
        return value

    return AfterValidator(check)


def as_list(given: Any) -> Any:
    """Any collection as a list, except those that would pass for their letters or their keys."""
    if type(given) is list:
        return given
    if isinstance(given, str | bytes):
        raise ValueError("Input should be a list, even of one item; put it in brackets")
    if hasattr(given, "columns"):
        raise ValueError('Input should be one column, not a table; give df["text"]')
    if isinstance(given, np.ndarray) and given.ndim > 1 and given.dtype.kind in "OSU":
        raise ValueError("Input should be one column, not a table; give array[:, 0]")
    if isinstance(given, Iterable) and getattr(given, "ndim", None) != 0:
        return given.tolist() if hasattr(given, "tolist") else list(given)
    return given


def _texts(given: Any) -> Any:
    """A gap in a column is the usual cause of an item that is no string, so it gets its remedy."""
    if isinstance(given, Mapping):
        raise ValueError("Input should be a list, not a mapping; give its values")
    texts = as_list(given)
    if type(texts) is list and not set(map(type, texts)) <= {str}:
        for at, text in enumerate(texts):
            if text is None or isinstance(text, float) or type(text).__name__ == "NAType":
                raise ValueError(f'Item {at} is {text}, not a text; drop it, or make it ""')
    return texts


def _side(given: Any) -> Any:
    if isinstance(given, str):
        return given
    if isinstance(given, Mapping):
        return {name: as_list(part) if name == "vector" else part for name, part in given.items()}
    if not isinstance(given, Iterable):
        return int(given) if isinstance(given, np.integer) else given
    # Whole numbers are a vector or the ids of a basket. Only the model can tell.
    items = as_list(given)
    if type(items) is list and items and all(isinstance(item, _ITEM) for item in items):
        return [int(item) if isinstance(item, np.integer) else item for item in items]
    return {"vector": items}


def _key(source: Any, handler: Any) -> core_schema.CoreSchema:
    """A string, or an integer id, which stands for its digits."""

    def either(*integers: core_schema.CoreSchema) -> core_schema.CoreSchema:
        digits = (core_schema.no_info_after_validator_function(str, kind) for kind in integers)
        return core_schema.union_schema(
            [handler(source), *digits],
            mode="left_to_right",
            custom_error_type="word",
            custom_error_message="Input should be a string or a whole number",
        )

    plain = core_schema.int_schema(strict=True)
    from_numpy = core_schema.is_instance_schema(np.integer)
    return core_schema.json_or_python_schema(either(plain), either(plain, from_numpy))


def _within_batch_limit(items: list[Any], info: ValidationInfo) -> list[Any]:
    if (limits := LIMITS.get()) and len(items) > limits.max_batch:
        raise TooLarge(
            f"{info.field_name} has {len(items):,} items, and the limit is "
            f"{limits.max_batch:,}. Send smaller batches, or raise WORDKILN_MAX_BATCH.",
            param=info.field_name,
        )
    return items


def _within_text_limit(text: str, info: ValidationInfo) -> str:
    if (limits := LIMITS.get()) and len(text) > limits.max_text_length:
        raise TooLarge(
            f"A text has {len(text):,} characters, and the limit is "
            f"{limits.max_text_length:,}. Split it, or raise WORDKILN_MAX_TEXT_LENGTH.",
            param=info.field_name,
        )
    return text


def _within_text_limits(texts: list[str], info: ValidationInfo) -> list[str]:
    if LIMITS.get():
        _within_text_limit(max(_within_batch_limit(texts, info), key=len, default=""), info)
    return texts


def _within_word_limits(words: list[str]) -> list[str]:
    if LIMITS.get() and max(map(len, words), default=0) > _LONGEST_WORD:
        raise ValueError(f"The limit on a word's length is {_LONGEST_WORD:,}")
    return words


def _within_document_limits(texts: list[Any], info: ValidationInfo) -> list[Any]:
    if LIMITS.get():
        _within_text_limits([text if type(text) is str else "".join(text) for text in texts], info)
    return texts


def _within_k_limit(k: int) -> int:
    if (limits := LIMITS.get()) and k > limits.max_k:
        raise ValueError(f"The limit is {limits.max_k:,}; lower it, or raise WORDKILN_MAX_K")
    return k


Batch = Annotated[
    list[Item], Field(fail_fast=True), in_python(as_list), AfterValidator(_within_batch_limit)
]
Text = Annotated[str, AfterValidator(_within_text_limit)]
Texts = Annotated[
    list[str], Field(fail_fast=True), in_python(_texts), AfterValidator(_within_text_limits)
]
_Key = Annotated[str, GetPydanticSchema(_key)]
Word = Annotated[
    _Key, served_up_to(_LONGEST_WORD), Field(json_schema_extra={"maxLength": _LONGEST_WORD})
]
Words = Annotated[Batch[_Key], AfterValidator(_within_word_limits)]
"""As `Batch[Word]`, with no call into Python for each word."""
_Document = Annotated[
    str | Annotated[list[_Key], Field(fail_fast=True), in_python(as_list)],
    Field(union_mode="left_to_right"),
]
Documents = Annotated[
    list[_Document],
    Field(fail_fast=True),
    in_python(_texts),
    AfterValidator(_within_document_limits),
]
"""As `Texts`, but a text may be a list of tokens."""
K = Annotated[int, Field(ge=1, description="How many results."), AfterValidator(_within_k_limit)]
Offset = Annotated[int, Field(ge=0, le=_LARGEST, description="How many to pass over.")]
PageSize = Annotated[
    int,
    Field(ge=1, description="How many to list.", json_schema_extra={"maximum": 10_000}),
    served_up_to(10_000),
]
TopWords = Annotated[
    int | None, Field(ge=1, le=_LARGEST, description="Answer from this many of the first words.")
]
Exact = Annotated[bool, Field(description="Pass over the approximate index, if there is one.")]
OnMissing = Annotated[Missing, Field(description="Refuse an unknown word, or give null for it.")]
PoolingChoice = Annotated[
    Pooling | None, Field(description="How words are weighted. Empty means the version's default.")
]
TextOrTokens = Annotated[Text | Words, Field(union_mode="left_to_right")]


class TextSide(TypedDict):
    __pydantic_config__ = CLOSED  # type: ignore[misc]
    text: TextOrTokens


class VectorSide(TypedDict):
    __pydantic_config__ = CLOSED  # type: ignore[misc]
    vector: Annotated[list[float], Field(fail_fast=True)]


def _kind_of_side(side: Any) -> str | None:
    if isinstance(side, dict):
        return "<vector>" if "vector" in side else "<text>" if "text" in side else None
    if isinstance(side, list):
        return "<basket>"
    return "<word>" if isinstance(side, str | int) else None


Side = Annotated[
    Annotated[Word, Tag("<word>")]
    | Annotated[TextSide, Tag("<text>")]
    | Annotated[VectorSide, Tag("<vector>")]
    | Annotated[Batch[StrictInt | StrictStr], Tag("<basket>")],
    Discriminator(
        _kind_of_side,
        custom_error_type="side",
        custom_error_message='Give a word, a list of words, {"text": "..."} or {"vector": [...]}',
    ),
    in_python(_side),
]


def example(**body: Any) -> ConfigDict:
    """The configuration of a request whose documentation shows this example."""
    return ConfigDict(json_schema_extra={"examples": [body]})
