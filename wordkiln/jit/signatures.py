"""The list of kernels that the usual jobs and queries compile, with their arguments' types.

`make signatures` writes the list, and a test checks that it is current.
"""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

LIST = Path(__file__).with_name("signatures.jsonl")


class Signature(NamedTuple):
    jobs: list[str]
    """The algorithms that need the kernel to train or to answer, or `serving`, or `other`."""
    kernel: str
    """Its name, or that of the function that makes it from `constants`."""
    constants: dict[str, Any]
    arguments: list[Any]

    @classmethod
    def of(cls, function: Callable[..., Any], arguments: Any) -> "Signature":
        name = f"{function.__module__}:{function.__qualname__.partition('.')[0]}"
        values = (cell.cell_contents for cell in function.__closure__ or ())
        constants = dict(zip(function.__code__.co_freevars, values, strict=True))
        return cls([], name, constants, [*map(_describe, arguments)])

    def resolve(self) -> tuple[Any, tuple[Any, ...]]:
        """Return the kernel's dispatcher, and Numba's types."""
        found = resolve_name(self.kernel)
        return found(**self.constants) if self.constants else found, (*map(_type, self.arguments),)


@cache
def listed() -> list[Signature]:
    """Return the signatures in the order of their first use."""
    return [Signature(*json.loads(line)) for line in LIST.read_bytes().splitlines()]


def _describe(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        own = kind.instance_class
        return {f"{own.__module__}:{own.__qualname__}": [*map(_describe, kind)]}
    if isinstance(kind, types.BaseTuple):
        return [*map(_describe, kind)]
    if isinstance(kind, types.Array):
        access = "" if kind.mutable else " readonly"
        return f"{_describe(kind.dtype)} {kind.ndim} {kind.layout}{access}"
    if isinstance(kind, types.Record):
        return ",".join(f"{name}:{own}" for name, own in kind.members)
    return str(kind)


def _type(described: Any) -> Any:
    match described:
        case dict():
            [(name, parts)] = described.items()
            return types.BaseTuple.from_types([*map(_type, parts)], resolve_name(name))
        case list():
            return types.BaseTuple.from_types([*map(_type, described)])
    name, *shape = described.split()
    fields = [tuple(field.split(":")) for field in name.split(",")]
    scalar = types.none if name == "none" else from_dtype(np.dtype(fields if ":" in name else name))
    return types.Array(scalar, int(shape[0]), shape[1], len(shape) > 2) if shape else scalar
