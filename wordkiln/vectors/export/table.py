"""Rows with a vector each, as databases and data frames take them."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import orjson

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
    """The columns, of which the first is the key."""
    vectors: Vectors | None
    """The vectors, of which the first `size` rows are written."""

    def blocks(self, step: int) -> Iterator[slice]:
        return (slice(at, min(at + step, self.size)) for at in range(0, self.size, step))


class Outbox(io.RawIOBase):
    """A file that cannot seek, so that a writer writes each byte once and in order."""

    def __init__(self) -> None:
        self._written = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._written += data
        return len(data)

    def take(self) -> bytes:
        written, self._written = self._written, bytearray()
        return bytes(written)


def decimal_rows(vectors: Floats, separator: bytes) -> list[bytes]:
    """Return each row in the shortest decimals that read back as the same float32."""
    nested = orjson.dumps(np.ascontiguousarray(vectors), option=orjson.OPT_SERIALIZE_NUMPY)
    return [row.replace(b",", separator) for row in nested[2:-2].split(b"],[")]
