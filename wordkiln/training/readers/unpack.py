"""Opening an upload as the files that it holds, whether it is plain, compressed or a zip."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import IO, Any, BinaryIO

from xopen import xopen

from wordkiln.errors import InvalidInput, TooLarge, WordkilnError
from wordkiln.training.context import Source

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENCRYPTED = 0x1
_BUFFER_BYTES = 1 << 16


@dataclass(frozen=True)
class Member:
    name: str
    """The upload's name; for a file in a zip, `upload.zip/path/inside`."""
    stream: io.BufferedIOBase
    """The unpacked bytes. It is closed when the next member is asked for."""
    fraction: Callable[[], float]
    """How much of the upload has been read."""
    path: str
    """The path inside the archive, or else the upload's name."""


def members(source: Source, member: str | None, max_bytes: int) -> Iterator[Member]:
    """Each file in an upload, known by its content and not by its name.

    `member` chooses among the files of a zip, which come in the order of their names.
    `max_bytes` limits what the whole upload may unpack to.
    """
    size = source.path.stat().st_size
    allowance = _Allowance(source.name, max_bytes)
    with source.path.open("rb") as file:
        is_zip = file.peek(4).startswith(_ZIP_MAGIC)
        for name, packed in _zipped(source, file, member) if is_zip else [(source.name, file)]:
            with _damage_reported(name):
                unpacked = xopen(packed, "rb", threads=0)
            with unpacked:
                raw = _Unpacked(name, unpacked, None if unpacked is file else allowance)
                with io.BufferedReader(raw, _BUFFER_BYTES) as stream:
                    yield Member(
                        name,
                        stream,
                        lambda: 1 if file.closed else file.tell() / (size or 1),
                        name.removeprefix(f"{source.name}/"),
                    )


def _zipped(source: Source, file: BinaryIO, pattern: str | None) -> Iterator[tuple[str, IO[bytes]]]:
    with _damage_reported(source.name):
        archive = zipfile.ZipFile(file)
    with archive:
        for entry in _chosen(source, archive, pattern):
            name = f"{source.name}/{entry.filename}"
            if entry.flag_bits & _ZIP_ENCRYPTED:
                raise InvalidInput(f"{name} needs a password. Zip it without one.", param="files")
            with _damage_reported(name):
                packed = archive.open(entry)
            with packed:
                # Without a name, the content alone says whether this is compressed in its turn.
                packed.name = ""  # type: ignore[misc]
                yield name, packed


def _chosen(source: Source, archive: zipfile.ZipFile, pattern: str | None) -> list[zipfile.ZipInfo]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if any(entry.filename in ("[Content_Types].xml", "mimetype") for entry in entries):
        raise InvalidInput(
            f"{source.name} is an office document or an e-book. Save it as plain text or CSV.",
            param="files",
        )
    entries = sorted((e for e in entries if not _is_litter(e.filename)), key=lambda e: e.filename)
    if not entries:
        raise InvalidInput(f"{source.name} is a zip with no files in it.", param="files")
    chosen = [entry for entry in entries if _matches(entry.filename, pattern or "*")]
    if not chosen:
        names = ", ".join(entry.filename for entry in entries[:10])
        raise InvalidInput(
            f"No file in {source.name} matches {pattern!r}. Set read.member to match one of: "
            f"{names}{', ...' if len(entries) > 10 else '.'}",
            param="read.member",
        )
    return chosen


def _is_litter(name: str) -> bool:
    """Whether a file manager, not the user, put this in the zip."""
    parts = PurePosixPath(name.lower()).parts
    hidden = any(part.startswith(".") and part != ".." for part in parts)
    return hidden or not {"__macosx", "thumbs.db", "desktop.ini"}.isdisjoint(parts)


def _matches(name: str, pattern: str) -> bool:
    name, pattern = name.lower(), pattern.lower()
    forms = (name, PurePosixPath(name).name)
    return any(form == pattern or fnmatchcase(form, pattern) for form in forms)


@contextmanager
def _damage_reported(name: str) -> Iterator[None]:
    """The decompressors share no class of error, and differ between platforms."""
    try:
        yield
    except (WordkilnError, MemoryError):
        raise
    except Exception as error:
        raise InvalidInput(
            f"{name} cannot be unpacked: it is damaged, cut short, or packed in an unusual way "
            f"({error}). Compress it again, and upload that.",
            param="files",
        ) from error


@dataclass
class _Allowance:
    name: str
    limit: int
    spent: int = 0

    def spend(self, count: int) -> None:
        self.spent += count
        if self.spent > self.limit:
            raise TooLarge(
                f"{self.name} unpacks to more than the limit of {self.limit:,} bytes. Split it "
                "into smaller files, or have the operator raise the limit.",
                param="files",
            )


class _Unpacked(io.RawIOBase):
    """Counts the bytes from a decompressor, and words its faults for the user."""

    def __init__(self, name: str, unpacked: IO[bytes], allowance: _Allowance | None) -> None:
        self._name = name
        self._unpacked = unpacked
        self._allowance = allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _damage_reported(self._name):
            count: int = self._unpacked.readinto(buffer)  # type: ignore[attr-defined]
        if self._allowance:
            self._allowance.spend(count)
        return count
