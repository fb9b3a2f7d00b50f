"""Sending a file as a request's body."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

_BLOCK = 1 << 20


@dataclass(frozen=True)
class FileBody:
    """A file as a request's body. Each iteration starts again, so the request can be retried."""

    path: Path
    on_sent: Callable[[int], None] | None = None

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            sent = 0
            while block := file.read(_BLOCK):
                yield block
                sent += len(block)
                if self.on_sent:
                    self.on_sent(sent)
