"""The files inside a zip or a tar archive."""

import io
import tarfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import IO, Any

from wordkiln.errors import InvalidInput, WordkilnError

Entries = Generator[tuple[str, IO[bytes]], None, None]
"""An iterator over the path and the content of each file."""

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_DOCUMENT_SUFFIXES = (".docx", ".pptx", ".xlsx", ".xlsm", ".xlsb", ".ods")
_ZIP_ENCRYPTED = 0x1
_TAR_BUFFER_BYTES = 1 << 16


class Choice:
    """A filter for an archive's files by glob pattern. Hidden files go to `on_hidden`."""

    def __init__(self, archive: str, pattern: str | None, on_hidden: Callable[[str], None]) -> None:
        self.archive = archive
        self._pattern = pattern or "*"
        self._on_hidden = on_hidden
        self._seen: list[str] = []
        self._any = False

    def accepts(self, path: str) -> bool:
        if _is_hidden(path):
            self._on_hidden(f"{self.archive}/{path}")
            return False
        self._seen = [*self._seen, path][:11]
        pattern = self._pattern.lower()
        forms = (path.lower(), PurePosixPath(path.lower()).name)
        taken = any(form == pattern or fnmatchcase(form, pattern) for form in forms)
        self._any = self._any or taken
        return taken

    def require_any(self) -> None:
        if not self._seen:
            raise InvalidInput(f"{self.archive} is an archive with no files in it.", param="files")
        if not self._any:
            raise InvalidInput(
                f"No file in {self.archive} matches {self._pattern!r}. Set read.member to match "
                f"one of: {', '.join(self._seen[:10])}{', ...' if self._seen[10:] else '.'}",
                param="read.member",
            )


def is_archive(file: "io.BufferedReader[Any]", name: str) -> bool:
    """Return whether a file is a zip of files, and not one document that is stored as a zip."""
    if not file.peek(4).startswith(_ZIP_MAGIC) or name.lower().endswith(_DOCUMENT_SUFFIXES):
        return False
    with translate_unpack_errors(name), zipfile.ZipFile(file) as archive:
        names = archive.namelist()
    file.seek(0)
    return {"[Content_Types].xml", "mimetype"}.isdisjoint(names)


def zip_entries(file: IO[bytes], choice: Choice) -> Entries:
    """Yield the selected files, sorted by path."""
    with translate_unpack_errors(choice.archive):
        archive = zipfile.ZipFile(file)
    with archive:
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
            if entry.is_dir() or not choice.accepts(entry.filename):
                continue
            name = f"{choice.archive}/{entry.filename}"
            if entry.flag_bits & _ZIP_ENCRYPTED:
                raise InvalidInput(f"{name} needs a password. Zip it without one.", param="files")
            with translate_unpack_errors(name):
                packed = archive.open(entry)
            with packed:
                # With no name, `xopen` detects any inner compression from the content alone.
                packed.name = ""  # type: ignore[misc]
                yield entry.filename, packed
    choice.require_any()


def is_tar(head: bytes) -> bool:
    return head[257:263] == b"ustar\0" or head[257:265] == b"ustar  \0"


def tar_entries(stream: IO[bytes], choice: Choice) -> Entries:
    """Yield the selected files in archive order. Links are not followed."""
    with (
        translate_unpack_errors(choice.archive),
        tarfile.open(
            fileobj=stream, mode="r|", bufsize=_TAR_BUFFER_BYTES, errors="backslashreplace"
        ) as archive,
    ):
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            path = entry.name.removeprefix("./")
            if entry.isfile() and choice.accepts(path) and (packed := archive.extractfile(entry)):
                with packed:
                    packed.raw.name = ""  # type: ignore[attr-defined]
                    yield path, packed
        # tarfile stops in silence at a damaged or missing header. A sound archive ends in zeros.
        rest = iter(lambda: archive.fileobj.read(_TAR_BUFFER_BYTES), b"")
        if {any(block) for block in rest} != {False}:
            raise tarfile.ReadError("it does not end as a tar archive does")
    choice.require_any()


def _is_hidden(path: str) -> bool:
    """Return whether a path is hidden, or is a file manager's metadata."""
    parts = PurePosixPath(path.lower()).parts
    hidden = any(part.startswith(".") and part != ".." for part in parts)
    return hidden or not {"__macosx", "thumbs.db", "desktop.ini"}.isdisjoint(parts)


@contextmanager
def translate_unpack_errors(name: str) -> Iterator[None]:
    """Raise InvalidInput for any failure to decompress.

    Decompressors share no exception class, and differ between platforms.
    """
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
