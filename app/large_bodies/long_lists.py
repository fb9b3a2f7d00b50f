"""Cutting a large JSON body between its items, so that it can be parsed a piece at a time.

A parser holds the interpreter until it is done, and a parsed value takes many times the memory of
its JSON.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from app.json_spans import measure_json
from wordkiln.errors import TooLarge
from wordkiln.runtime.pacing import pause

PIECE_BYTES = 2**16
MAX_PIECE_VALUES = 300_000
# A list, an object or a field takes about as long to parse as this many plain values.
VALUES_PER_CONTAINER = 4

_MOST_FIELDS = 64
_OBJECT = re.compile(rb"[ \t\r\n]{0,999}\{")


class Piece(NamedTuple):
    start: int
    end: int
    items: int
    values: int
    containers: int
    """Its lists, objects and fields."""

    @property
    def weight(self) -> int:
        return self.values + VALUES_PER_CONTAINER * self.containers


def measure(body: bytes, start: int, least: int) -> Piece:
    """The items that begin at `start`, until they take `least` bytes."""
    pause(least * 1e-9)
    end, items, values, containers, _ = measure_json(np.frombuffer(body, np.uint8), start, least)
    return Piece(start, end, items, values, containers)


def cut_items(body: bytes, start: int, least: int = PIECE_BYTES) -> Iterator[Piece]:
    """The list or object whose first item begins at `start`."""
    while True:
        yield (piece := measure(body, start, least))
        if body[piece.end : piece.end + 1] != b",":
            return
        start = piece.end + 1


def cut_fields(body: bytes, start: int = 0) -> Iterator[Piece]:
    """Each field of the object at `start`, up to more than any request has."""
    opening = _OBJECT.match(body, start)
    return islice(cut_items(body, opening.end(), 0), _MOST_FIELDS) if opening else iter(())


def check_weight(weight: int, field: str | None) -> None:
    if weight > MAX_PIECE_VALUES:
        place = f"One item of {field}" if field else "Apart from its long lists, the body"
        raise TooLarge(
            f"{place} has more than the server parses at once, which is about "
            f"{MAX_PIECE_VALUES:,} values. Split it, or send a long text as one string.",
            param=field,
        )
