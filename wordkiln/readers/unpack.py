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
    Choice,
    is_archive,
    is_tar,
    tar_entries,
    translate_unpack_errors,
    zip_entries,
)
from wordkiln.readers.parsers.results import Parsed

_BUFFER_BYTES = 1 << 16
_HEAD_BYTES = 1 << 12


@dataclass(frozen=True)
class Member:
    upload: str
    name: str
    """The upload's name; for a file in an archive, `upload.zip/path/inside`."""
    path: str
    """The path inside the archive, or else the upload's name."""
    stream: "io.BufferedReader[Any]"
    """The unpacked bytes. It is closed when the next member is asked for."""
    head: bytes
    """The first 4 KiB of the unpacked bytes."""
    fraction: Callable[[], float]
    """How much of the upload has been read."""
    file: IO[bytes] | None = None
    """The upload itself, which can seek, if it needed no unpacking."""
    size: int | None = None
    """The size of `file`."""
    parsed: Parsed | None = None
    """What a library read from the stream, if its format needs one."""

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
    """Yield each file in an upload. Compression is detected from content, not from names.

    `member` selects among an archive's files, and hidden files are passed to `on_hidden`.
    `max_bytes` limits the unpacked size of the whole upload. `on_read` is called with the number of
    bytes in each read.
    """
    size, choice = source.path.stat().st_size, Choice(source.name, member, on_hidden)
    with ExitStack() as stack:
        file = stack.enter_context(source.path.open("rb"))

        def fraction() -> float:
            return 1 if file.closed else file.tell() / (size or 1)

        if is_archive(file, source.name):
            entries = zip_entries(file, choice)
        else:
            whole = _ByteBudget(source.name, max_bytes)
            stream, is_plain = stack.enter_context(
                _unpacked(source.name, file, whole, on_disk=True)
            )
            if not is_tar(head := _head(stream)):
                whole.on_spend = on_read
                name, plain = source.name, (file, size) if is_plain else (None, None)
                yield Member(name, name, name, stream, head, fraction, *plain)
                return
            entries = tar_entries(stream, choice)
        budget = _ByteBudget(source.name, max_bytes, on_read)
        for path, packed in stack.enter_context(closing(entries)):
            name = f"{source.name}/{path}"
            with _unpacked(name, packed, budget) as (stream, _):
                yield Member(source.name, name, path, stream, _head(stream), fraction)


@contextmanager
def _unpacked(
    name: str, packed: IO[bytes], budget: "_ByteBudget", on_disk: bool = False
) -> Iterator[tuple["io.BufferedReader[Any]", bool]]:
    """Yield the unpacked stream and whether it was uncompressed.

    An uncompressed file on disk has no size limit.
    """
    with translate_unpack_errors(name):
        unpacked = xopen(packed, "rb", threads=0)
    is_plain = unpacked is packed
    if is_plain and on_disk:
        budget.limit = math.inf
    raw = _Unpacked(name, unpacked, budget)
    with unpacked, io.BufferedReader(raw, _BUFFER_BYTES) as stream:
        yield stream, is_plain


def _head(stream: "io.BufferedReader[Any]") -> bytes:
    return stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]


@dataclass
class _ByteBudget:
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
    """A stream that counts a decompressor's bytes and translates its errors for the user."""

    def __init__(self, name: str, unpacked: IO[bytes], budget: _ByteBudget) -> None:
        self._name = name
        self._unpacked = unpacked
        self._budget = budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with translate_unpack_errors(self._name):
            count: int = self._unpacked.readinto(buffer)  # type: ignore[attr-defined]
        self._budget.spend(count)
        return count
