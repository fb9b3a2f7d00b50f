"""The description of a query: its request, its result, its route, and how a kind answers it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import ValidationError

from wordkiln.core.queries.cost import Cost
from wordkiln.core.queries.results import json_reader, json_writer
from wordkiln.core.specs.base import Spec
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.paths import PathLike

Result = TypeVar("Result")
AnyKind = TypeVar("AnyKind")
Reply = dict[str, Any]


class Part(NamedTuple):
    """The reply to the part of a batch that begins at `start`."""

    start: int
    reply: Reply


class SharedPass(NamedTuple, Generic[Result]):
    """A request's searches, which a server runs in one pass with those of other requests."""

    searched: Any
    """The object whose `search` method runs them."""
    searches: Sequence[Any]
    finish: Callable[[list[Any]], Result]
    """Makes the request's result from the hits of each search."""
    parallel: bool = False
    """Whether the work is arithmetic, as an encoder's is, so that each core should run a pass."""


@dataclass(frozen=True, slots=True)
class Handler:
    """The functions with which a kind answers one query. See `Request.handler`."""

    name: str
    answer: Callable[[Any, Any], Any]
    cost: Callable[[Any, Any], Cost]
    matrix: Any
    matrix_cost: Callable[[Any, Any], Cost]
    plan: Callable[[Any, Any], SharedPass[Any]] | None
    prepare: Callable[[Any, Any], Callable[[Any], Any]] | None


class Request(Spec, Generic[Result]):
    """A query's arguments. The Python method builds one, and the route takes one as its input.

    A subclass's docstring describes its route in the OpenAPI document.
    """

    name: ClassVar[str]
    """The query's name. With dashes for underscores, it ends the route's path."""
    verb: ClassVar[str] = "POST"
    batch: ClassVar[str | None] = None
    """The list field that a client or a server may split into parts."""
    reply_field: ClassVar[str] = "data"
    """The reply's main field. It holds the whole result, unless that is a named tuple."""
    more_reply_fields: ClassVar[dict[str, Any]] = {}
    """The types of the fields that an override of `reply` adds."""
    has_matrix: ClassVar[bool] = False
    """Whether the result can also be a float32 matrix, which the route sends as npy."""
    answered_by: ClassVar[str] = "word vectors"
    """What to use instead, for the error from a kind that lacks the query."""
    example_model: ClassVar[str] = "wiki"
    result_type: ClassVar[Any]
    _write: ClassVar[Any]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        for result in cls.__pydantic_generic_metadata__["args"]:
            cls.result_type, cls._write = result, staticmethod(json_writer(result))

    @classmethod
    def of(cls, **arguments: Any) -> Self:
        try:
            request: Self = cls.__pydantic_validator__.validate_python(arguments)
        except ValidationError as error:
            raise invalid_fields(error.errors()) from None
        return request

    @classmethod
    def handler(
        cls,
        answer: Callable[[AnyKind, Self], Result],
        cost: Callable[[AnyKind, Self], Cost],
        *,
        matrix: Callable[[AnyKind, Self], Floats] | None = None,
        matrix_cost: Callable[[AnyKind, Self], Cost] | None = None,
        plan: Callable[[AnyKind, Self], SharedPass[Result]] | None = None,
        prepare: Callable[[AnyKind, Self], Callable[[Self], Result]] | None = None,
    ) -> Handler:
        """Return the entry for this query in a kind's `handlers`.

        A server uses `plan` for a light request that scans the version's rows. It uses `prepare` to
        do the work that a long batch's slices share, and answers each with the function returned.
        """
        return Handler(cls.name, answer, cost, matrix, matrix_cost or cost, plan, prepare)

    @classmethod
    def path(cls) -> str:
        return "/" + cls.name.replace("_", "-")

    def items(self) -> Sequence[Any]:
        """Return the batch, which is empty if the query has none."""
        return getattr(self, self.batch) if self.batch else ()

    def cost_cache_key(self) -> Hashable | None:
        """Return the key under which this request's cost is cached, or None not to cache it."""
        return None

    def unknown_word_param(self, known: Container[str]) -> str | None:
        """Return the field to blame for an unknown word, where it is not the kind's usual one."""
        return None

    def without_rows(self) -> Self | None:
        """Return the request for a caller who may not read training rows, or None to refuse it."""
        return self

    def sent(self) -> dict[str, Any]:
        """Return the fields that a client sends."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def reply(self, result: Result) -> Reply:
        """Return a result as the fields of a JSON reply."""
        data = self._write(result)
        return data if hasattr(self.result_type, "_fields") else {self.reply_field: data}

    def as_matrix(self, result: Result) -> Floats:
        """Return the result of a query that `has_matrix` as that matrix."""
        raise NotImplementedError

    def merge(self, parts: Iterable[Part]) -> Iterator[Reply]:
        """Yield replies whose lists, joined end to end, make the reply to the whole batch."""
        return (part.reply for part in parts)

    def read(self, reply: Reply) -> Result:
        """Return the result that a JSON reply holds."""
        data = reply if hasattr(self.result_type, "_fields") else reply[self.reply_field]
        result: Result = json_reader(self.result_type)(data)
        return result


class SingleRequest(Request[Result], Generic[Result]):
    """The GET form of a batch query, which asks about one item."""

    verb = "GET"

    @abstractmethod
    def as_batch(self) -> Request[Any]:
        """Return the request for a batch of this one item."""


class Answerer(ABC):
    """The base of the public query methods. `Model` and `RemoteModel` implement it."""

    @abstractmethod
    def _answer(self, request: Request[Result]) -> Result: ...

    @abstractmethod
    def _matrix(self, request: Request[Any]) -> Floats: ...

    @abstractmethod
    def _download(self, request: Request[Any], destination: PathLike) -> Path: ...
