"""Reading a JSON body within limits, before any parser spends memory on it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import numpy as np
from starlette.types import Receive, Scope

from app.errors import BadRequest, TooSlow
from app.middleware.scopes import header
from wordkiln.errors import InvalidInput, Overloaded, TooLarge
from wordkiln.settings import Settings

SECONDS_TO_SEND = 60
# A parsed value takes many times the memory of its JSON, so these limit it apart from the size.
MAX_VALUES = 4_000_000
MAX_CONTAINERS_AND_FIELDS = 1_000_000

_FULL_BODIES_HELD = 4
_NOT_MARKS = bytes(byte for byte in range(256) if byte not in b'"[]{},:')
_AS_LISTS = bytes.maketrans(b"{}", b"[]")


class Bodies:
    def __init__(self, settings: Settings) -> None:
        self._max_bytes = settings.max_body_bytes
        self._max_nesting = settings.max_nesting
        self._room = max(_FULL_BODIES_HELD * self._max_bytes, 2**26)

    @asynccontextmanager
    async def holding(self, scope: Scope, receive: Receive) -> AsyncIterator[bytes]:
        """The whole body. Its bytes count against the room for all bodies until the block ends."""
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
            body = b"".join(chunks).removeprefix(b"\xef\xbb\xbf")
            chunks.clear()
            _check_shape(body, self._max_nesting)
            yield body
        finally:
            self._room += size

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


def _check_shape(body: bytes, max_nesting: int) -> None:
    if len(body) < MAX_CONTAINERS_AND_FIELDS and body.count(b"[") + body.count(b"{") <= max_nesting:
        return
    marks = _marks_outside_strings(body)
    if marks.count(b",") > MAX_VALUES or marks.count(b"[") + marks.count(b":") > (
        MAX_CONTAINERS_AND_FIELDS
    ):
        raise TooLarge(
            f"The body has over {MAX_VALUES:,} values, or over {MAX_CONTAINERS_AND_FIELDS:,} "
            "lists, objects and fields. Send smaller batches."
        )
    brackets = np.frombuffer(marks.translate(None, b",:")[: 2 * MAX_CONTAINERS_AND_FIELDS], "S1")
    if np.cumsum(np.where(brackets == b"[", 1, -1)).max(initial=0) > max_nesting:
        raise InvalidInput(
            f"The JSON is nested more than {max_nesting} levels deep, which no route needs. "
            "/docs shows what this one takes."
        )


def _marks_outside_strings(body: bytes) -> bytes:
    """The brackets, commas and colons that give the JSON its shape, with objects as lists."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(_AS_LISTS, _NOT_MARKS), np.uint8)
    quotes = marks == ord('"')
    return bytes(marks[~(quotes | np.logical_xor.accumulate(quotes))])
