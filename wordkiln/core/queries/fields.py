"""The types of the fields that requests share.

JSON must have the exact form. Python may also give any collection for a list, and an array for a
vector.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
)
from pydantic_core import core_schema

from wordkiln.core.queries import limits

Item = TypeVar("Item")
Missing = Literal["error", "null"]
Document = str | Sequence[str | int]
"""A text, or a list of tokens."""

CLOSED = ConfigDict(extra="forbid", allow_inf_nan=False)
_LARGEST = 2**31 - 1


def in_python(convert: Callable[[Any], Any]) -> GetPydanticSchema:
    """Convert a value from Python before it is validated. JSON keeps its quicker path."""

    def schema(source: Any, handler: Any) -> core_schema.CoreSchema:
        plain = handler(source)
        converting = core_schema.no_info_before_validator_function(convert, plain)
        return core_schema.json_or_python_schema(plain, converting)

    return GetPydanticSchema(schema)


def as_list(given: Any) -> Any:
    """Return any collection as a list. Refuse a string or a table, which would be misread."""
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
    """Return texts as a list. A missing value, as from a column, gets an error with its remedy."""
    if isinstance(given, Mapping):
        raise ValueError("Input should be a list, not a mapping; give its values")
    texts = as_list(given)
    if type(texts) is list and not set(map(type, texts)) <= {str}:
        for at, text in enumerate(texts):
            if text is None or isinstance(text, float) or type(text).__name__ == "NAType":
                raise ValueError(f'Item {at} is {text}, not a text; drop it, or make it ""')
    return texts


def _key(source: Any, handler: Any) -> core_schema.CoreSchema:
    """Return the schema of a string or an integer id, before the id becomes a string."""

    def either(*integers: core_schema.CoreSchema) -> core_schema.CoreSchema:
        return core_schema.union_schema(
            [handler(source), *integers],
            mode="left_to_right",
            custom_error_type="word",
            custom_error_message="Input should be a string or a whole number",
        )

    plain = core_schema.int_schema(strict=True)
    from_numpy = core_schema.is_instance_schema(np.integer)
    return core_schema.json_or_python_schema(either(plain), either(plain, from_numpy))


def passing(is_sound: Callable[[Any], bool]) -> GetPydanticSchema:
    """Skip validation for a Python list that passes `is_sound`, unless limits apply.

    Validating a word takes several calls into Python, which cost more than looking it up.
    """

    def check(given: Any, validate: Callable[[Any], Any]) -> Any:
        if type(given) in (list, tuple) and is_sound(given) and not limits.LIMITS.get():
            return list(given)
        return validate(given)

    def schema(source: Any, handler: Any) -> core_schema.CoreSchema:
        plain = handler(source)
        checking = core_schema.no_info_wrap_validator_function(check, plain)
        return core_schema.json_or_python_schema(plain, checking)

    return GetPydanticSchema(schema)


def are_strings(items: Any) -> bool:
    try:
        "".join(items)
    except TypeError:
        return False
    return True


def _as_words(keys: list[Any]) -> list[str]:
    return keys if are_strings(keys) else list(map(str, keys))


Batch = Annotated[
    list[Item], Field(fail_fast=True), in_python(as_list), AfterValidator(limits.within_batch_limit)
]
Text = Annotated[str, AfterValidator(limits.within_text_limit)]
Texts = Annotated[
    list[str], Field(fail_fast=True), in_python(_texts), AfterValidator(limits.within_text_limits)
]
_Key = Annotated[str, GetPydanticSchema(_key)]
Word = Annotated[
    _Key,
    AfterValidator(str),
    limits.served_up_to(limits.LONGEST_WORD),
    Field(json_schema_extra={"maxLength": limits.LONGEST_WORD}),
]
Words = Annotated[
    Batch[_Key],
    AfterValidator(_as_words),
    AfterValidator(limits.within_word_limits),
    passing(are_strings),
]
"""The same as `Batch[Word]`, with no call into Python for each word."""
_Document = Annotated[
    str
    | Annotated[list[_Key], Field(fail_fast=True), in_python(as_list), AfterValidator(_as_words)],
    Field(union_mode="left_to_right"),
]
Documents = Annotated[
    list[_Document],
    Field(fail_fast=True),
    in_python(_texts),
    AfterValidator(limits.within_document_limits),
]
"""The same as `Texts`, but a text may be a list of tokens."""
K = Annotated[
    int, Field(ge=1, description="How many results."), AfterValidator(limits.within_k_limit)
]
Offset = Annotated[int, Field(ge=0, le=_LARGEST, description="How many to pass over.")]
PageSize = Annotated[
    int,
    Field(ge=1, description="How many to list.", json_schema_extra={"maximum": 10_000}),
    limits.served_up_to(10_000),
]
TopWords = Annotated[
    int | None, Field(ge=1, le=_LARGEST, description="Answer from this many of the first words.")
]
Exact = Annotated[bool, Field(description="Pass over the approximate index, if there is one.")]
OnMissing = Annotated[Missing, Field(description="Refuse an unknown word, or give null for it.")]
TextOrTokens = Annotated[Text | Words, Field(union_mode="left_to_right")]


def example(**body: Any) -> ConfigDict:
    """Return the configuration of a request whose documentation shows this example."""
    return ConfigDict(json_schema_extra={"examples": [body]})
