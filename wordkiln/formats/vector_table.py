"""Rows with a vector each, as databases and data frames take them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from wordkiln.vectors.matrices import Matrix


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
    vectors: Matrix | None
    """Its first `size` rows are written."""

    def blocks(self, step: int) -> Iterator[slice]:
        return (slice(at, min(at + step, self.size)) for at in range(0, self.size, step))
