"""The types of the request fields that take or return vectors."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Discriminator, Field, StrictInt, StrictStr, Tag
from typing_extensions import TypedDict

from wordkiln.core.queries.fields import CLOSED, Batch, TextOrTokens, Word, as_list, in_python
from wordkiln.core.queries.request import Reply
from wordkiln.jit.arrays import Array
from wordkiln.vectors.results import Pooling

Query = str | int | Mapping[str, Any] | Array | Sequence[float | str]
"""A word or an id, a list of them, `{"text": ...}`, `{"vector": ...}`, or a bare vector."""
Encoding = Literal["float", "base64"]
VectorEncoding = Annotated[Encoding, Field(description="`base64` is little-endian float32.")]
Dimensions = Annotated[
    int | None,
    Field(ge=1, description="Truncate the vectors of a `contrastive` or `distill` model to this."),
]
PoolingChoice = Annotated[
    Pooling | None, Field(description="How words are weighted. Empty means the version's default.")
]

_ITEM = (str, int, np.integer)


def encode_vectors(reply: Reply, encoding: Encoding) -> Reply:
    """Return a reply in which the `vector` of each row of `data` has this encoding."""
    for row in reply["data"] if encoding == "base64" else ():
        if (vector := row.get("vector")) is not None:
            row["vector"] = b64encode(vector.astype("<f4").tobytes()).decode()
    return reply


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
"""A side of a pair, or a query for neighbours: a word, a basket of words, a text or a vector."""
