"""Replies that are as long as what is stored, such as exports and listings.

They are made a chunk at a time as they are sent, and take turns on a few threads of their own.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from app.queries.encoding import json_bytes
from wordkiln.runtime.resources import available_cores

_CHUNK_BYTES = 2**19
_ITEMS_AT_ONCE = 2048
_THREADS = ThreadPoolExecutor(max(1, available_cores() // 2), "stream")


class ChunkedResponse(StreamingResponse):
    """A streamed reply that frees its chunks as soon as its client has gone.

    Starlette's cancels the stream, whose traceback then holds them until a full garbage collection.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        gone = asyncio.create_task(self.listen_for_disconnect(receive))
        try:
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            async for chunk in self.body_iterator:
                if gone.done():
                    return
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
        finally:
            gone.cancel()


async def in_turns(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    loop = asyncio.get_running_loop()
    while (chunk := await loop.run_in_executor(_THREADS, next, chunks, None)) is not None:
        for piece in _cut(chunk):
            yield piece
            await asyncio.sleep(0)  # A client that keeps up would never make the sender wait.


async def json_reply(
    content: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """JSON of any length, which is written off the event loop."""
    chunks = json_chunks(content)
    first = await run_in_threadpool(next, chunks)
    if len(first) < _CHUNK_BYTES:
        return Response(first, status, headers, "application/json")
    return ChunkedResponse(in_turns(chain([first], chunks)), status, headers, "application/json")


def json_chunks(content: Any) -> Iterator[bytes]:
    """In `content`, an iterator stands for a list, and bytes are JSON already."""
    pieces = _pieces(content)
    return iter(lambda: _next_chunk(pieces), b"")


def _cut(whole: bytes) -> Iterator[bytes]:
    return (whole[start : start + _CHUNK_BYTES] for start in range(0, len(whole), _CHUNK_BYTES))


def _next_chunk(pieces: Iterator[bytes]) -> bytes:
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        if (size := size + len(piece)) >= _CHUNK_BYTES:
            break
    return b"".join(kept)


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, bytes):
        yield from _cut(value)
    elif isinstance(value, BaseModel):
        yield value.model_dump_json().encode()
    elif isinstance(value, Iterator):
        yield from _joined(b"[]", map(_pieces, value))
    elif isinstance(value, dict | list) and len(value) > _ITEMS_AT_ONCE:
        yield from _joined(b"{}" if isinstance(value, dict) else b"[]", _stretches(value))
    elif isinstance(value, dict):
        fields = (chain([json_bytes(name), b":"], _pieces(each)) for name, each in value.items())
        yield from _joined(b"{}", fields)
    else:
        yield json_bytes(value)


def _stretches(whole: dict[str, Any] | list[Any]) -> Iterator[Iterator[bytes]]:
    items = iter(whole.items() if isinstance(whole, dict) else whole)
    while some := type(whole)(islice(items, _ITEMS_AT_ONCE)):
        yield iter([json_bytes(some)[1:-1]])


def _joined(brackets: bytes, items: Iterator[Iterator[bytes]]) -> Iterator[bytes]:
    yield brackets[:1]
    for place, pieces in enumerate(items):
        yield b"," if place else b""
        yield from pieces
    yield brackets[1:]
