"""The types of a search's queries and of its filter. Their limits hold in any process."""

import json
from collections.abc import Iterable, Mapping
from datetime import date
from numbers import Integral
from typing import Annotated, Any

import numpy as np
from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    Tag,
    TypeAdapter,
    ValidationError,
)
from typing_extensions import TypedDict

from wordkiln.core.queries.fields import CLOSED, as_list, in_python
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.errors import TooLarge
from wordkiln.vectors.queries.fields import VectorSide

MAX_QUERY_CHARS = 20_000
MAX_FILTER_FIELDS = 32
MAX_FILTER_VALUES = 1000
LONGEST_PREFIX = 128


def _within_query_limit(text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise TooLarge(
            f"A query has {len(text):,} characters, and the limit is {MAX_QUERY_CHARS:,}. Shorten "
            'it; or, for more like an indexed document, send {"id": ...}.',
            param="queries",
        )
    return text


QueryText = Annotated[
    str,
    AfterValidator(_within_query_limit),
    Field(json_schema_extra={"maxLength": MAX_QUERY_CHARS}),
]
DocumentId = Annotated[str, in_python(lambda id_: str(id_) if isinstance(id_, Integral) else id_)]


class IdQuery(TypedDict):
    __pydantic_config__ = CLOSED  # type: ignore[misc]
    id: DocumentId | StrictInt


def _kind_of_query(query: Any) -> str | None:
    if isinstance(query, str):
        return "<text>"
    if isinstance(query, dict):
        return "<vector>" if "vector" in query else "<id>" if "id" in query else None
    return None


def _query(given: Any) -> Any:
    if isinstance(given, str):
        return given
    if isinstance(given, Mapping):
        if given.keys() == {"text"}:
            return given["text"]
        return {name: as_list(part) if name == "vector" else part for name, part in given.items()}
    if not isinstance(given, Iterable):
        return given
    numbers = as_list(given)
    if isinstance(numbers, list) and any(isinstance(item, str) for item in numbers):
        raise ValueError("Give one text; search_batch takes a list of them")
    return {"vector": numbers}


SearchQuery = Annotated[
    Annotated[QueryText, Tag("<text>")]
    | Annotated[IdQuery, Tag("<id>")]
    | Annotated[VectorSide, Tag("<vector>")],
    Discriminator(
        _kind_of_query,
        custom_error_type="query",
        custom_error_message='Give a text, {"id": "..."} or {"vector": [...]}',
    ),
    in_python(_query),
]

Bound = Annotated[StrictInt, Field(gt=-(10**60), lt=10**60)] | StrictFloat | StrictStr
Value = StrictBool | Bound | None


class Range(TypedDict, total=False):
    """Bounds, which compare by the field's type; or else the start of a string."""

    __pydantic_config__ = CLOSED  # type: ignore[misc]
    gte: Bound
    gt: Bound
    lte: Bound
    lt: Bound
    prefix: Annotated[StrictStr, Field(max_length=LONGEST_PREFIX)]


def _is_bounded(bounds: Range) -> Range:
    if not bounds or ("prefix" in bounds and len(bounds) > 1):
        raise ValueError("A range needs gte, gt, lte or lt; or else prefix alone")
    return bounds


def _kind_of_condition(condition: Any) -> str:
    if isinstance(condition, dict):
        return "<range>"
    return "<list>" if isinstance(condition, list) else "<value>"


def _plain(given: Any) -> Any:
    """Convert Python's dates and sets, and NumPy's values, to their JSON forms."""
    if isinstance(given, Mapping):
        return {name: _plain(part) for name, part in given.items()}
    if isinstance(given, date):
        return given.isoformat()
    if isinstance(given, np.generic):
        return _plain(given.item())
    if type(given) is int and abs(given) >= 2**63:  # JSON libraries would round it.
        return str(given)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return [_plain(item) for item in given]
    return given


Condition = Annotated[
    Annotated[Value, Tag("<value>")]
    | Annotated[list[Value], Field(max_length=MAX_FILTER_VALUES), Tag("<list>")]
    | Annotated[Range, AfterValidator(_is_bounded), Tag("<range>")],
    Discriminator(_kind_of_condition),
    in_python(_plain),
]
Filter = Annotated[dict[str, Condition], Field(max_length=MAX_FILTER_FIELDS)]
FilterText = Annotated[str | None, Field(description="A filter, in JSON.", max_length=2**16)]

_FILTER = TypeAdapter(Filter)


def filter_text(conditions: Mapping[str, Any] | None) -> str | None:
    """Return a filter as the JSON that a query string holds."""
    return json.dumps(_plain(conditions), default=str) if conditions else None


def read_filter(text: str | None) -> dict[str, Any] | None:
    try:
        return _FILTER.validate_json(text) if text else None
    except ValidationError as error:
        errors = [each | {"loc": ("filter", *each["loc"])} for each in error.errors()]
        raise invalid_fields(errors) from None
