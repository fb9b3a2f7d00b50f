"""uvicorn's HTTP protocol, with limits on a client's time and memory, and ignoring upgrades.

A client may offer to switch protocols, as Java's does on every new connection. The parser then
skips the request's body, so the head is parsed again without the offer, as RFC 9110 (7.8) allows.
"""

import asyncio
import socket
from http import HTTPStatus
from typing import cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from app.errors import TooSlow, error_response
from app.fast_path.transport import CoalescingTransport
from wordkiln.errors import TooLarge, WordkilnError

MAX_HEAD_BYTES = 2**16 - 1  # the longest URL that httptools can parse
MAX_PIPELINED = 256
SECONDS_TO_SEND_HEAD = 20.0
SECONDS_WITHOUT_READING = 60.0
SECONDS_WITHOUT_UPLOADING = 600.0  # An upload may come from a pipe, whose writer takes its time.
SECONDS_BETWEEN_CHECKS = 2.0

# Otherwise the system queues megabytes, and a slow reader's progress shows only once in minutes.
_MAX_UNSENT_BYTES = 2**17
_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)  # Conda's Python lacks Linux's number.


class Protocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, CoalescingTransport(transport, self.loop)))
        transport.get_extra_info("socket").setsockopt(
            socket.IPPROTO_TCP, _NOTSENT_LOWAT, _MAX_UNSENT_BYTES
        )
        self._head_bytes: int | None = 0  # None while a body is being read
        self._refused = False
        self._answering: RequestResponseCycle | None = None  # `cycle` may wait behind this one
        self._reads = self._drains = 0
        self._progress: object = None
        self._checking = self.loop.call_later(SECONDS_BETWEEN_CHECKS, self._check_progress, 0.0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._checking.cancel()
        if self._answering and not self._answering.response_complete:
            self._answering.disconnected = True
            self._answering.message_event.set()
        super().connection_lost(exc)

    # Reading

    def data_received(self, data: bytes) -> None:
        self._reads += 1
        if self._head_bytes is not None and not self._refused:
            room = MAX_HEAD_BYTES - self._head_bytes
            self._head_bytes += min(len(data), room)
            self._parse(data[:room])
            data = data[room:]
            if self._head_bytes == MAX_HEAD_BYTES:
                above = f"The URL and headers are above {MAX_HEAD_BYTES:,} bytes."
                self._refuse(TooLarge(f"{above} POST a batch instead."))
        if data and not self._refused and not self.transport.is_closing():
            if self._head_bytes is None:
                self._parse(data)
            else:
                self.data_received(data)

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade() or len(self.pipeline) > MAX_PIPELINED:
            return
        self._head_bytes = None
        super().on_headers_complete()
        if not self.pipeline:
            self._answering = self.cycle
        elif len(self.pipeline) > MAX_PIPELINED:
            self.transport.abort()

    def on_message_complete(self) -> None:
        if self._head_bytes is None:
            self._head_bytes = 0
            super().on_message_complete()

    def _parse(self, data: bytes) -> None:
        while True:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                if b"upgrade" not in dict(self.headers):  # CONNECT, which asks for a tunnel
                    break
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's
            except httptools.HttpParserError:
                break
        self.logger.warning(message := "Invalid HTTP request received.")
        self.send_400_response(message)

    def _head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        lines = [b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([*lines, b"", b""])

    def _refuse(self, error: WordkilnError) -> None:
        """Send an error, and close later: closing with unread input would lose the response."""
        self._refused = True
        reply = error_response(error)
        status = HTTPStatus(reply.status_code)
        start = f"HTTP/1.1 {status.value} {status.phrase}\r\nconnection: close\r\n".encode()
        headers = b"".join(b"%b: %b\r\n" % header for header in reply.raw_headers)
        self.transport.write(start + headers + b"\r\n" + reply.body)
        self.loop.call_later(1, self.transport.close)

    # Writing

    def resume_writing(self) -> None:
        self._drains += 1
        super().resume_writing()

    def on_response_complete(self) -> None:
        """Start the next request. `_check_progress` replaces uvicorn's keep-alive timer."""
        self.server_state.total_requests += 1
        if self.transport.is_closing():
            return
        self.flow.resume_reading()
        if self.pipeline:
            self._answering, app = self.pipeline.pop()
            self._start_asgi_task(self._answering, app)

    # Time limits

    def _check_progress(self, waited: float) -> None:
        """Close a stalled connection. Counting checks, not time, excuses our own stalls."""
        progress, limit = self._awaited()
        waited = waited + SECONDS_BETWEEN_CHECKS if progress == self._progress else 0.0
        self._progress = progress
        self._checking = self.loop.call_later(SECONDS_BETWEEN_CHECKS, self._check_progress, waited)
        if waited < limit:
            return
        if progress[0] == "head":
            self._refuse(TooSlow(f"The headers took over {limit:g} s to arrive. Send them again."))
            return
        if progress[0] != "request":
            self.logger.info("Closed a connection whose %s stalled for %g s.", progress[0], limit)
        self.transport.abort()

    def _awaited(self) -> tuple[tuple[object, ...], float]:
        """Return what the connection awaits, as a value that progress changes, and its timeout."""
        if unsent := self.transport.get_write_buffer_size():
            return ("reply", self._drains, unsent), SECONDS_WITHOUT_READING
        if (cycle := self._answering) and not cycle.response_complete:
            if cycle.more_body and not self.flow.read_paused:
                return ("body", self._reads), SECONDS_WITHOUT_UPLOADING
            return ("answer",), float("inf")
        if self._head_bytes and not self._refused:
            return ("head", cycle), SECONDS_TO_SEND_HEAD
        return ("request", self._reads), self.timeout_keep_alive
