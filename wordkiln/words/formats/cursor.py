"""Reading forward through a stream of blocks."""

from collections.abc import Iterable


class Cursor:
    """A buffered reader.

    It holds only bytes that have arrived, so a false size allocates nothing.
    """

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = iter(blocks)
        self._buffer = b""
        self._at = 0

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left."""
        self._fill(size)
        return self._buffer[self._at : self._at + size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._at += len(data)
        return data

    def read_until(self, delimiter: bytes, limit: int) -> bytes | None:
        """Consume `delimiter` and return what preceded it, or None if it is beyond `limit`."""
        self._fill(limit + 1)
        end = self._buffer.find(delimiter, self._at, self._at + limit + 1)
        if end < 0:
            return None
        data, self._at = self._buffer[self._at : end], end + 1
        return data

    def _fill(self, size: int) -> None:
        missing = size - (len(self._buffer) - self._at)
        if missing <= 0:
            return
        parts = []
        while missing > 0 and (block := next(self._blocks, None)) is not None:
            parts.append(block)
            missing -= len(block)
        if parts:
            self._buffer, self._at = b"".join([self._buffer[self._at :], *parts]), 0
