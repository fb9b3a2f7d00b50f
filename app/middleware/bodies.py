"""Reading a JSON body within limits, before any parser spends memory on it."""

import asyncio
from collections.abc import AsyncIterator

import numpy as np
from starlette.types import Receive, Scope

from app.errors import BadRequest, TooSlow
from app.large_bodies.kernels import measure_json
from app.scopes import header
from wordkiln.errors import InvalidInput, Overloaded, TooLarge
from wordkiln.service.settings import Settings

SECONDS_TO_SEND = 60
# A parsed value takes many times the memory of its JSON, so these limit it apart from the size.
MAX_VALUES = 4_000_000
MAX_CONTAINERS_AND_FIELDS = 1_000_000

_FULL_BODIES_HELD = 4
_BYTES_ON_THE_LOOP = 2**19


class Bodies:
    def __init__(self, settings: Settings) -> None:
        self._max_bytes = settings.max_body_bytes
        self._max_nesting = settings.max_nesting
        self._room = max(_FULL_BODIES_HELD * self._max_bytes, 2**26)

    async def read(self, scope: Scope, receive: Receive) -> bytes:
        """Return the whole body, which counts against the room for all bodies until `release`."""
        self._check_size(int(header(scope, b"content-length") or 0))
        chunks, size = [], 0
        try:
            async for chunk in _chunks(receive):
                chunks.append(chunk)
                size += len(chunk)
                self._room -= len(chunk)
                self._check_size(size)
                if self._room < 0:
                    raise Overloaded("Too many large requests are under way. Try again shortly.")
            if size <= _BYTES_ON_THE_LOOP:
                body = self._whole(chunks)
            else:
                body = await asyncio.to_thread(self._whole, chunks)
        finally:
            self._room += size
        self._room -= len(body)
        return body

    def release(self, length: int) -> None:
        self._room += length

    def _whole(self, chunks: list[bytes]) -> bytes:
        body = b"".join(chunks)
        chunks.clear()
        body = body.removeprefix(b"\xef\xbb\xbf")
        if len(body) > 1024 or body.count(b"[") + body.count(b"{") > self._max_nesting:
            check_shape(body, self._max_nesting)
        return body

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise TooLarge(
                f"The body is above the limit of {self._max_bytes:,} bytes. Send smaller batches, "
                "or raise WORDKILN_MAX_BODY_BYTES."
            )


async def _chunks(receive: Receive) -> AsyncIterator[bytes]:
    deadline = asyncio.get_running_loop().time() + SECONDS_TO_SEND
    while True:
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise TooSlow(f"The body took over {SECONDS_TO_SEND} s to arrive. Send less.") from None
        if message["type"] != "http.request":
            raise BadRequest("The connection closed before the body's end. Send it again.")
        yield message.get("body", b"")
        if not message.get("more_body"):
            return


def check_shape(body: bytes, max_nesting: int) -> None:
    _, _, values, containers, depth = measure_json(np.frombuffer(body, np.uint8), 0, len(body))
    if values > MAX_VALUES or containers > MAX_CONTAINERS_AND_FIELDS:
        raise TooLarge(
            f"The body has over {MAX_VALUES:,} values, or over {MAX_CONTAINERS_AND_FIELDS:,} "
            "lists, objects and fields. Send smaller batches."
        )
    if depth > max_nesting:
        raise InvalidInput(
            f"The JSON is nested more than {max_nesting} levels deep, which no route needs. "
            "/docs shows what this one takes."
        )
