"""What every query has in common: a request that is validated once, and something that answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from pydantic import ValidationError

from wordkiln.core.specs.base import Spec
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.paths import PathLike

Row = TypeVar("Row", bound=NamedTuple)


class Part(NamedTuple):
    """A server's reply to the part of a batch that begins at `start`."""

    start: int
    reply: dict[str, Any]


class Request(Spec):
    """A query's arguments. The Python method builds one, and the route takes it as its input."""

    name: ClassVar[str]
    """A kind answers it in `answer_<name>`. Its route is the name with dashes."""
    verb: ClassVar[str] = "POST"
    batch: ClassVar[str | None] = None
    """The field that a client may send in several parts."""

    @classmethod
    def of(cls, **arguments: Any) -> Self:
        try:
            request: Self = cls.__pydantic_validator__.validate_python(arguments)
        except ValidationError as error:
            raise invalid_fields(error.errors()) from None
        return request

    def sent(self) -> dict[str, Any]:
        """The fields that a client sends."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def read(self, parts: Sequence[Part]) -> Any:
        """From a server's replies, the answer that a model in this process would give."""
        raise NotImplementedError


class Answerer(ABC):
    """What the public methods are written on. `Model` and `RemoteModel` provide it."""

    @abstractmethod
    def _answer(self, request: Request) -> Any: ...

    @abstractmethod
    def _matrix(self, request: Request) -> Floats:
        """The answer as one matrix, from a kind's `matrix_<name>` or a route's npy reply."""

    @abstractmethod
    def _download(self, request: Request, destination: PathLike) -> Path: ...


def items(parts: Sequence[Part], field: str) -> Iterator[Any]:
    """The items of one list in all of the replies."""
    return (item for part in parts for item in part.reply[field])


def as_row(kind: type[Row], item: Mapping[str, Any]) -> Row:
    """One item of a reply as its named tuple, without any field that a newer server adds."""
    if item.get("vector") is not None:
        item = {**item, "vector": np.array(item["vector"], np.float32)}
    return kind._make(item[name] for name in kind._fields)
