"""Finding the long lists of a JSON body, and splitting them into chunks without parsing them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import numpy as np
import orjson
from pydantic import BaseModel

from app.large_bodies.kernels import measure_json
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.runtime.pacing import pause

CHUNK_BYTES = 2**16
MAX_CHUNK_WEIGHT = 300_000

# A list, an object or a field takes about as long to parse as this many plain values.
_CONTAINER_WEIGHT = 4
# A list that may have at most this many items is always parsed whole.
_SHORT_LIST_ITEMS = 1000
# No object of a valid request has this many fields.
_MAX_FIELDS = 64
_OBJECT_START = re.compile(rb"[ \t\r\n]{0,999}\{")
_FIELD_START = re.compile(rb'\s{0,999}("(?:[^"\\]|\\.){0,999}")\s{0,999}:\s{0,999}')


class Chunk(NamedTuple):
    """Consecutive items of a list, or fields of an object, as a range of the body's bytes."""

    start: int
    end: int
    items: int
    values: int
    containers: int
    """The number of lists, objects and fields in the chunk."""

    @property
    def weight(self) -> int:
        """The cost of parsing the chunk, as a number of plain values."""
        return self.values + _CONTAINER_WEIGHT * self.containers


class ListField(NamedTuple):
    """A field of a request whose value may be a long list."""

    max_items: int | None
    takes_object: bool
    """Whether the field also accepts an object, as a vocabulary maps its terms to columns."""


@dataclass(frozen=True)
class LongList:
    """A list or an object in a body, which spans several chunks."""

    path: str
    body: bytes
    chunks: list[Chunk]

    def __len__(self) -> int:
        return sum(chunk.items for chunk in self.chunks)

    @property
    def brackets(self) -> tuple[bytes, bytes]:
        start, end = self.chunks[0].start, self.chunks[-1].end
        return self.body[start - 1 : start], self.body[end : end + 1]

    def parse(self, parser: Callable[[bytes, int], Any]) -> Iterator[Any]:
        """Yield each chunk's items. `parser` gets their JSON and the index of the first of them."""
        first = 0
        for chunk in self.chunks:
            pause()
            if not (items := parser(self.body[chunk.start : chunk.end].join(self.brackets), first)):
                raise InvalidInput(f"The body is not valid JSON: {self.path} has a stray comma.")
            yield items
            first += chunk.items

    def check_length(self, max_items: int | None) -> None:
        if max_items is not None and len(self) > max_items:
            message = f"{self.path}: List should have at most {max_items} items."
            raise InvalidInput(message, param=self.path)


def list_fields(annotation: Any, path: str = "") -> dict[str, ListField]:
    """Return the fields of a request type that may hold long lists, by their dotted paths."""
    options, found = list(_union_members(annotation, [])), {}
    kinds = {get_origin(option) or option for option, _ in options}
    for option, constraints in options:
        if get_origin(option) is list:
            limits = (getattr(each, "max_length", None) for each in constraints)
            max_items = min(filter(None, limits), default=None)
            # A list that may stand for a string is one text's tokens, and is validated whole.
            if str not in kinds and (max_items is None or max_items > _SHORT_LIST_ITEMS):
                found[path] = ListField(max_items, dict in kinds)
        elif isinstance(option, type) and issubclass(option, BaseModel):
            for name, field in option.model_fields.items():
                found |= list_fields(field.rebuild_annotation(), f"{path}.{name}".lstrip("."))
    return found


def split_long_lists(body: bytes, fields: Mapping[str, ListField]) -> tuple[bytes, list[LongList]]:
    """Return the body with each long list truncated to its first chunk, and the long lists."""
    lists, parts, at = list(_find_long_lists(body, 0, "", fields)), [], 0
    for each in lists:
        parts.append(body[at : each.chunks[0].end])
        at = each.chunks[-1].end
    rest = b"".join([*parts, body[at:]])
    first_chunks = sum(each.chunks[0].weight for each in lists)
    _check_weight(measure(rest, 0, len(rest)).weight - first_chunks, None)
    return rest, lists


def measure(body: bytes, start: int, min_bytes: int) -> Chunk:
    """Return the chunk of the items that begin at `start` and fill at least `min_bytes`."""
    pause(min_bytes * 1e-9)
    end, items, values, containers, _ = measure_json(np.frombuffer(body, "u1"), start, min_bytes)
    return Chunk(start, end, items, values, containers)


def _union_members(annotation: Any, constraints: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Yield each type that an annotation allows, with the pydantic constraints on that type."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        added = (one for each in arguments[1:] for one in getattr(each, "metadata", [each]))
        yield from _union_members(arguments[0], [*constraints, *added])
    elif origin in (Union, UnionType):
        for member in arguments:
            yield from _union_members(member, constraints)
    else:
        yield annotation, constraints


def _find_long_lists(
    body: bytes, start: int, prefix: str, fields: Mapping[str, ListField]
) -> Iterator[LongList]:
    for name, value in _large_fields(body, start).items():
        path, opening = prefix + name, body[value : value + 1]
        if path not in fields:
            if any(other.startswith(f"{path}.") for other in fields):
                yield from _find_long_lists(body, value, f"{path}.", fields)
        elif opening == b"[" or (opening == b"{" and fields[path].takes_object):
            chunks = list(_chunks(body, value + 1, CHUNK_BYTES))
            _check_weight(max(chunk.weight for chunk in chunks), path)
            if len(chunks) > 1:
                yield LongList(path, body, chunks)


def _large_fields(body: bytes, start: int) -> dict[str, int]:
    """Return where the value of each large field begins, for the object at `start`.

    The result is empty for an unusual object, such as one that repeats a field. The parser then
    reads that object whole.
    """
    if not (opening := _OBJECT_START.match(body, start)):
        return {}
    large, seen = {}, set()
    for field in islice(_chunks(body, opening.end(), 0), _MAX_FIELDS):
        found = _FIELD_START.match(body, field.start)
        try:
            name = orjson.loads(found[1] if found else b"")
        except orjson.JSONDecodeError:
            return {}
        if name in seen:
            return {}
        seen.add(name)
        if found and field.end - field.start > CHUNK_BYTES:
            large[name] = found.end()
    return large if len(seen) < _MAX_FIELDS else {}


def _chunks(body: bytes, start: int, min_bytes: int) -> Iterator[Chunk]:
    """Yield the chunks of the list or object whose first item begins at `start`."""
    while True:
        yield (chunk := measure(body, start, min_bytes))
        if body[chunk.end : chunk.end + 1] != b",":
            return
        start = chunk.end + 1


def _check_weight(weight: int, field: str | None) -> None:
    if weight > MAX_CHUNK_WEIGHT:
        place = f"One item of {field}" if field else "Apart from its long lists, the body"
        raise TooLarge(
            f"{place} has more than the server parses at once, which is about "
            f"{MAX_CHUNK_WEIGHT:,} values. Split it, or send a long text as one string.",
            param=field,
        )
