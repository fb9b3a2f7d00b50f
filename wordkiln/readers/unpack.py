"""Opening an upload as the files that it holds, whether it is plain, compressed or an archive."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import IO, Any

from xopen import xopen

from wordkiln.core.context import Source
from wordkiln.errors import TooLarge
from wordkiln.readers.archives import (
    ZIP_MAGIC,
    Choice,
    damage_reported,
    is_tar,
    tar_entries,
    zip_entries,
)

_BUFFER_BYTES = 1 << 16
_HEAD_BYTES = 1 << 12


@dataclass(frozen=True)
class Member:
    name: str
    """The upload's name; for a file in an archive, `upload.zip/path/inside`."""
    path: str
    """The path inside the archive, or else the upload's name."""
    stream: "io.BufferedReader[Any]"
    """The unpacked bytes. It is closed when the next member is asked for."""
    head: bytes
    """The first few thousand of them."""
    fraction: Callable[[], float]
    """How much of the upload has been read."""
    file: IO[bytes] | None = None
    """The upload itself, which can seek, if it needed no unpacking."""

    @property
    def is_parquet(self) -> bool:
        return self.head.startswith(b"PAR1\x15")


def members(
    source: Source,
    member: str | None,
    max_bytes: int,
    on_hidden: Callable[[str], None] = lambda name: None,
    on_read: Callable[[int], None] = lambda count: None,
) -> Iterator[Member]:
    """Each file in an upload, known by its content and not by its name.

    `member` chooses among the files of an archive, whose hidden ones are passed to `on_hidden`.
    `max_bytes` limits what the whole upload may unpack to. `on_read` hears the number of the
    files' bytes as they are read.
    """
    size, choice = source.path.stat().st_size, Choice(source.name, member, on_hidden)
    with ExitStack() as stack:
        file = stack.enter_context(source.path.open("rb"))

        def fraction() -> float:
            return 1 if file.closed else file.tell() / (size or 1)

        if file.peek(4).startswith(ZIP_MAGIC):
            entries = zip_entries(file, choice)
        else:
            whole = _Allowance(source.name, max_bytes)
            stream, is_plain = stack.enter_context(
                _unpacked(source.name, file, whole, on_disk=True)
            )
            if not is_tar(head := _head(stream)):
                whole.on_spend = on_read
                yield Member(
                    source.name, source.name, stream, head, fraction, file if is_plain else None
                )
                return
            entries = tar_entries(stream, choice)
        allowance = _Allowance(source.name, max_bytes, on_read)
        for path, packed in stack.enter_context(closing(entries)):
            name = f"{source.name}/{path}"
            with _unpacked(name, packed, allowance) as (stream, _):
                yield Member(name, path, stream, _head(stream), fraction)


@contextmanager
def _unpacked(
    name: str, packed: IO[bytes], allowance: "_Allowance", on_disk: bool = False
) -> Iterator[tuple["io.BufferedReader[Any]", bool]]:
    """The stream, and whether it was plain. A plain file on disk may be of any size."""
    with damage_reported(name):
        unpacked = xopen(packed, "rb", threads=0)
    is_plain = unpacked is packed
    if is_plain and on_disk:
        allowance.limit = math.inf
    raw = _Unpacked(name, unpacked, allowance)
    with unpacked, io.BufferedReader(raw, _BUFFER_BYTES) as stream:
        yield stream, is_plain


def _head(stream: "io.BufferedReader[Any]") -> bytes:
    return stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]


@dataclass
class _Allowance:
    name: str
    limit: float
    on_spend: Callable[[int], None] | None = None
    spent: int = 0

    def spend(self, count: int) -> None:
        self.spent += count
        if self.spent > self.limit:
            raise TooLarge(
                f"{self.name} unpacks to more than the limit of {self.limit:,} bytes. Split it "
                "into smaller files, or have the operator raise the limit.",
                param="files",
            )
        if self.on_spend:
            self.on_spend(count)


class _Unpacked(io.RawIOBase):
    """Counts the bytes from a decompressor, and words its faults for the user."""

    def __init__(self, name: str, unpacked: IO[bytes], allowance: _Allowance) -> None:
        self._name = name
        self._unpacked = unpacked
        self._allowance = allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with damage_reported(self._name):
            count: int = self._unpacked.readinto(buffer)  # type: ignore[attr-defined]
        self._allowance.spend(count)
        return count
