"""Two changes to uvicorn's HTTP: a reply leaves in one packet, and headers have a size limit."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.errors import error_response
from wordkiln.errors import TooLarge

MAX_HEAD_BYTES = 2**16 - 1  # the longest URL that httptools can parse

_MAX_HELD_BYTES = 2**14


class Protocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _CoalescingTransport(transport, self.loop)))
        self._head_bytes: int | None = 0  # None while a body is being read
        self._refused = False

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None and not self._refused:
            room = MAX_HEAD_BYTES - self._head_bytes
            self._head_bytes += min(len(data), room)
            super().data_received(data[:room])
            data = data[room:]
            if self._head_bytes == MAX_HEAD_BYTES:
                self._refuse()
        if data and not self._refused and not self.transport.is_closing():
            if self._head_bytes is None:
                super().data_received(data)
            else:
                self.data_received(data)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def _refuse(self) -> None:
        """Closing at once, with input unread, would reset the connection and lose the reply."""
        self._refused = True
        message = f"The URL and headers are above {MAX_HEAD_BYTES:,} bytes. POST a batch instead."
        reply = error_response(TooLarge(message))
        headers = b"".join(b"%b: %b\r\n" % header for header in reply.raw_headers)
        status = b"HTTP/1.1 413 Content Too Large\r\nconnection: close\r\n"
        self.transport.write(status + headers + b"\r\n" + reply.body)
        self.loop.call_later(1, self.transport.close)


class _CoalescingTransport:
    """A transport that holds small writes until the event loop has run the requests that are ready.

    A reply's head and body then cost one system call, and the replies of one turn leave back to
    back. Sending is a third of a lookup's time, and most of that goes on waking the reader.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._held = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if len(self._held) + len(data) > _MAX_HELD_BYTES:
            self._flush()
            self._transport.write(data)
            return
        if not self._held:
            self._loop.call_soon(self._flush)
        self._held += data

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.write(held)
