"""Converting a query's result to and from JSON data, as its type prescribes.

A result is made of named tuples, lists, dicts, unions, arrays and plain values. A named tuple is a
JSON object, so adding a field to one changes the reply, its schema and the client together.
"""

from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from wordkiln.jit.arrays import Counts, Doubles, Floats

_DTYPES: dict[Any, Any] = {Floats: np.float32, Doubles: np.float64, Counts: np.int64}


def fields_of(shape: Any) -> dict[str, Any]:
    """Return the types of a named tuple's fields, or nothing for any other type."""
    return get_type_hints(shape) if hasattr(shape, "_fields") else {}


def members_of(shape: Any) -> tuple[Any, ...]:
    """Return the members of a union, or nothing for any other type."""
    return get_args(shape) if get_origin(shape) in (Union, UnionType) else ()


def json_writer(shape: Any) -> Callable[[Any], Any]:
    """Return a function that turns a result into what orjson writes. Arrays stay as they are.

    It is compiled to one comprehension, as `namedtuple` compiles its methods, since a function call
    for each hit would slow a short search.
    """
    classes: dict[str, Any] = {}

    def expression(shape: Any, value: str, depth: int) -> str:
        if fields := fields_of(shape):
            pairs = (
                f"{name!r}: {expression(field, f'{value}[{at}]', depth)}"
                for at, (name, field) in enumerate(fields.items())
            )
            return f"{{{', '.join(pairs)}}}"
        if get_origin(shape) is list:
            item = f"item{depth}"
            each = expression(get_args(shape)[0], item, depth + 1)
            return value if each == item else f"[{each} for {item} in {value}]"
        if get_origin(shape) is dict and get_args(shape)[1] is not Any:
            item = f"item{depth}"
            each = expression(get_args(shape)[1], item, depth + 1)
            return value if each == item else f"{{key: {each} for key, {item} in {value}.items()}}"
        code = value
        for member in reversed(members_of(shape)):
            if (own := expression(member, value, depth)) != value:
                classes[member.__name__] = get_origin(member) or member
                code = f"({own} if isinstance({value}, {member.__name__}) else {code})"
        return code

    writer: Callable[[Any], Any] = eval(f"lambda result: {expression(shape, 'result', 0)}", classes)
    return writer


@cache
def json_reader(shape: Any) -> Callable[[Any], Any]:
    """Return the inverse of `json_writer`. It ignores any field that a newer server adds."""
    if fields := fields_of(shape):
        readers = [(name, json_reader(field)) for name, field in fields.items()]
        return lambda data: shape._make([read(data[name]) for name, read in readers])
    if get_origin(shape) is list:
        read = json_reader(get_args(shape)[0])
        return lambda data: list(map(read, data))
    if get_origin(shape) is dict and get_args(shape)[1] is not Any:
        read = json_reader(get_args(shape)[1])
        return lambda data: {key: read(item) for key, item in data.items()}
    if shape in _DTYPES:
        return lambda data: np.array(data, _DTYPES[shape])
    if members := [member for member in members_of(shape) if member is not NoneType]:
        choices = [(fields_of(member).keys(), json_reader(member)) for member in members]

        def read_member(data: Any) -> Any:
            """A union's first member whose fields are all present is the one that was sent."""
            for names, read in () if data is None else choices:
                if not names or names <= data.keys():
                    return read(data)
            return None

        return read_member
    return lambda data: data
