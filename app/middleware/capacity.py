"""Limits on a process's concurrent requests, and on the memory that their replies hold.

A query keeps its slot only until its reply is ready. While the reply waits for the client, it
counts against the reply memory budget instead. So a slow reader delays nobody else's query.
"""

from collections.abc import Awaitable

from fastapi import Response
from starlette.types import Message, Receive, Scope, Send

from app.errors import error_response
from app.middleware.bodies import Bodies
from wordkiln.errors import Overloaded
from wordkiln.service.settings import MIB, Settings

MAX_EXPORTS = 32
REPLY_BUDGET_BYTES = 256 * MIB

# Any connection may buffer this much, so replies up to this size are not counted.
_SMALL_REPLY_BYTES = 2**16
# A reply that is made as it is sent holds a few chunks at a time.
_STREAMED_REPLY_BYTES = 2 * MIB


class Capacity:
    """The slots and the memory that are free now."""

    def __init__(self, settings: Settings) -> None:
        self.queries = settings.max_in_flight
        self.exports = MAX_EXPORTS
        self.reply_bytes = REPLY_BUDGET_BYTES
        self.bodies = Bodies(settings)


class Claim:
    """The share of the capacity that one request holds."""

    __slots__ = ("_body_bytes", "_export", "_free", "_query", "_reply_bytes", "_send", "refusal")

    def __init__(self, capacity: Capacity, send: Send) -> None:
        self._free, self._send = capacity, send
        self._query = self._export = False
        self._body_bytes = self._reply_bytes = 0
        self.refusal: Response | None = None
        """The 429 that replaces a reply which exceeded the budget, once that reply is freed.
        """

    def take_query_slot(self) -> None:
        if not self._free.queries:
            raise Overloaded("Too many requests are under way. Try again in a second.")
        self._free.queries -= 1
        self._query = True

    def take_export_slot(self) -> None:
        if not self._free.exports:
            raise Overloaded("Too many exports are under way. Try again shortly.")
        self._free.exports -= 1
        self._export = True

    async def read_body(self, scope: Scope, receive: Receive) -> bytes:
        body = await self._free.bodies.read(scope, receive)
        self._body_bytes = scope["body_bytes"] = len(body)
        return body

    def send(self, message: Message) -> Awaitable[None]:
        """Send an ASGI message. This is not a coroutine itself, which would slow every query."""
        if self._query:
            size = _length(message) + self._body_bytes
            self.release()
            if size > _SMALL_REPLY_BYTES:
                self._reserve_reply_bytes(size)
        if self._reply_bytes or self._export or self.refusal:
            return self._send_large(message)
        return self._send(message)

    def release(self) -> None:
        free = self._free
        free.queries += self._query
        free.exports += self._export
        free.reply_bytes += self._reply_bytes
        if self._body_bytes:
            free.bodies.release(self._body_bytes)
        self._query = self._export = False
        self._body_bytes = self._reply_bytes = 0

    def _reserve_reply_bytes(self, size: int) -> None:
        # A reply must leave as much free as it takes, so that large ones cannot starve small ones.
        if min(2 * size, REPLY_BUDGET_BYTES // 2) > self._free.reply_bytes:
            busy = "Too many large replies are waiting to be read. Try again shortly."
            self.refusal = error_response(Overloaded(busy))
        else:
            self._free.reply_bytes -= size
            self._reply_bytes = size

    async def _send_large(self, message: Message) -> None:
        if self.refusal:
            return
        if message.get("body") and not message.get("more_body"):
            # The server buffers a last message at once. An empty one waits until this one has left.
            await self._send({**message, "more_body": True})
            message = {"type": "http.response.body"}
        await self._send(message)


def _length(start: Message) -> int:
    for name, value in start["headers"]:
        if name == b"content-length":
            return int(value)
    return _STREAMED_REPLY_BYTES
