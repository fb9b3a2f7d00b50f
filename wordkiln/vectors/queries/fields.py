"""A side of a pair, or a query for neighbours: a word, a basket of words, a text or a vector."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, StrictInt, StrictStr, Tag
from typing_extensions import TypedDict

from wordkiln.core.queries.fields import CLOSED, Batch, TextOrTokens, Word, as_list, in_python

_ITEM = (str, int, np.integer)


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
