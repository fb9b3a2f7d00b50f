"""Responses that are sent a chunk at a time, no faster than the client reads them."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from app.large_bodies.writing import CHUNK_BYTES, json_chunks, split_bytes
from wordkiln.runtime.resources import available_cores

_THREADS = ThreadPoolExecutor(max(1, available_cores() // 2), "stream")


class PacedResponse(Response):
    """A query's response, which is complete in memory.

    The server buffers whatever it is given, so a large body is sent in chunks. The request then
    counts as in flight for as long as its response holds memory.
    """

    status_code = 200
    background = None

    def __init__(self, fragments: list[bytes], size: int, media_type: str, version: str) -> None:
        self._fragments, self._size = fragments, size
        self.raw_headers = [
            (b"content-length", b"%d" % size),
            (b"content-type", media_type.encode()),
            (b"x-model-version", version.encode()),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        if self._size <= 2 * CHUNK_BYTES:
            await send({"type": "http.response.body", "body": b"".join(self._fragments)})
            return
        for fragment in self._fragments:
            await _send_in_chunks(fragment, send)
        await send({"type": "http.response.body", "body": b""})


class ChunkedResponse(StreamingResponse):
    """A response that is produced as it is sent, and freed as soon as its client disconnects.

    `StreamingResponse` cancels the stream instead, and the traceback then holds the chunks until a
    full garbage collection.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        disconnect = asyncio.create_task(self.listen_for_disconnect(receive))
        try:
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            async for chunk in self.body_iterator:
                if disconnect.done():
                    return
                await _send_in_chunks(chunk, send)
            await send({"type": "http.response.body"})
        finally:
            disconnect.cancel()


async def stream_chunks(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Produce each chunk on one of the few threads that all streamed responses share."""
    loop = asyncio.get_running_loop()
    while (chunk := await loop.run_in_executor(_THREADS, next, chunks, None)) is not None:
        yield chunk


async def json_reply(
    content: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Return a JSON response of any length, which is written off the event loop."""
    chunks = json_chunks(content)
    first = await run_in_threadpool(next, chunks)
    if len(first) < CHUNK_BYTES:
        return Response(first, status, headers, "application/json")
    stream = stream_chunks(chain([first], chunks))
    return ChunkedResponse(stream, status, headers, "application/json")


async def _send_in_chunks(data: Any, send: Send) -> None:
    for chunk in split_bytes(data):
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await asyncio.sleep(0)  # `send` never waits for a client that keeps up.
