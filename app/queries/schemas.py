"""The OpenAPI schemas of replies. A query's schema is derived from its result type."""

import ast
import inspect
from functools import cache, reduce
from itertools import pairwise
from operator import or_
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model

from wordkiln.core.queries.request import Request
from wordkiln.core.queries.results import fields_of, members_of
from wordkiln.jit.arrays import Counts, Doubles, Floats

MODELS = "/v1/models"

Vector = list[float] | str
Redacted = Annotated[
    bool, Field(description="True without the admin key: files' names and rows are left out.")
]
_ARRAYS: dict[Any, Any] = {Floats: Vector, Doubles: list[float], Counts: list[int]}


class Reply(BaseModel):
    """The base of the schemas of replies, which `Served` writes without them."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str
    version: int


def reply_schema(name: str, request: type[Request[Any]]) -> type[Reply]:
    result = request.result_type
    fields = _fields(result) if fields_of(result) else {request.reply_field: _schema(result)}
    return create_model(name, __base__=Reply, **fields, **request.more_reply_fields)


@cache
def _schema(shape: Any) -> Any:
    """Return the type that Pydantic describes as JSON has it: a named tuple is an object."""
    if fields_of(shape):
        return create_model(shape.__name__, **_fields(shape))
    if get_origin(shape) is list:
        return list[_schema(get_args(shape)[0])]  # type: ignore[misc]
    if get_origin(shape) is dict:
        return dict[str, _schema(get_args(shape)[1])]  # type: ignore[misc]
    if members := members_of(shape):
        return reduce(or_, map(_schema, members))
    return _ARRAYS.get(shape, shape)


def _fields(row: type) -> dict[str, Any]:
    """Return the schemas of a named tuple's fields, each described by the docstring below it."""
    definition: Any = ast.parse(inspect.getsource(row)).body[0]
    notes = {
        ast.unparse(field.target): ast.literal_eval(note.value)
        for field, note in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(note, ast.Expr)
    }
    return {
        name: (_schema(shape), Field(description=notes.get(name)))
        for name, shape in fields_of(row).items()
    }
