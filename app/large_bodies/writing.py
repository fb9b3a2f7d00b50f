"""Writing JSON of any length as a sequence of fragments."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import orjson
from pydantic import BaseModel

CHUNK_BYTES = 2**19
_BATCH_ITEMS = 2048


def json_bytes(content: Any) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def json_fragments(value: Any) -> Iterator[bytes]:
    """Yield the JSON of a value in fragments, each of which is quick to write.

    Bytes are JSON already. An iterator stands for a list, and yields either single items or lists
    of consecutive items. It is exhausted before any later field is read.
    """
    if isinstance(value, bytes):
        yield from split_bytes(value)
    elif isinstance(value, BaseModel):
        yield value.model_dump_json().encode()
    elif isinstance(value, Iterator):
        yield from _joined(b"[]", (_items(each) for each in value if each != []))
    elif isinstance(value, dict | list) and len(value) > _BATCH_ITEMS:
        yield from _joined(b"{}" if isinstance(value, dict) else b"[]", _batches(value))
    elif isinstance(value, dict):
        fields = (chain([json_bytes(k) + b":"], json_fragments(v)) for k, v in value.items())
        yield from _joined(b"{}", fields)
    else:
        yield json_bytes(value)


def json_chunks(value: Any) -> Iterator[bytes]:
    """Yield the JSON of a value in chunks of at least `CHUNK_BYTES`, apart from the last."""
    held, size = [], 0
    for fragment in json_fragments(value):
        held.append(fragment)
        if (size := size + len(fragment)) >= CHUNK_BYTES:
            yield b"".join(held)
            held, size = [], 0
    if size:
        yield b"".join(held)


def split_bytes(whole: bytes) -> Iterator[bytes]:
    return (whole[start : start + CHUNK_BYTES] for start in range(0, len(whole), CHUNK_BYTES))


def _items(value: Any) -> Iterable[bytes]:
    return [json_bytes(value)[1:-1]] if isinstance(value, list) else json_fragments(value)


def _batches(whole: dict[str, Any] | list[Any]) -> Iterator[Iterable[bytes]]:
    items = iter(whole.items() if isinstance(whole, dict) else whole)
    while batch := type(whole)(islice(items, _BATCH_ITEMS)):
        yield [json_bytes(batch)[1:-1]]


def _joined(brackets: bytes, items: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    yield brackets[:1]
    for index, fragments in enumerate(items):
        if index:
            yield b","
        yield from fragments
    yield brackets[1:]
