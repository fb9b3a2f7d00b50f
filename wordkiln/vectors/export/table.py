"""Rows with a vector each, as databases and data frames take them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from wordkiln.jit.arrays import Floats


class Vectors(Protocol):
    """A matrix that is read a block of rows at a time."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> Floats: ...


class Column(NamedTuple):
    name: str
    type: Literal["text", "integer", "json"]
    read: Callable[[slice], Sequence[Any]]
    """The values of some rows: strings, Python integers, or what JSON can hold. None is null."""


@dataclass(frozen=True)
class VectorTable:
    size: int
    columns: Sequence[Column]
    """The first is the key."""
    vectors: Vectors | None
    """Its first `size` rows are written."""

    def blocks(self, step: int) -> Iterator[slice]:
        return (slice(at, min(at + step, self.size)) for at in range(0, self.size, step))
