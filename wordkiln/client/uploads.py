"""From the files, folders and patterns that a user names to the uploads that a job reads."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordkiln.errors import InvalidInput, NotFound

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike]
"""Files, folders and glob patterns: one, or several."""

_BLOCK = 1 << 20
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\udc80-\udcff]")
_LEFT_BY_SYSTEMS = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}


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


def find_files(sources: Sources, *, skip: Path) -> list[Path]:
    """Every file that the sources name, once, in a stable order.

    Folders are searched to any depth. They and patterns leave out hidden files and `skip`.
    """
    found: dict[Path, Path] = {}
    skip = skip.resolve()
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        matches = _matches(os.fspath(source), skip)
        files = [file for match in matches for file in _files_in(match, skip)]
        if not files:
            raise InvalidInput(f"There are no files in {source}; name a folder that has some.")
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def name_uploads(paths: Sequence[Path], prefix: str = "") -> dict[str, Path]:
    """Label each file by its path below the folder that holds them all, so no two collide."""
    whole = [os.path.normpath(path.absolute()) for path in paths]
    root = os.path.commonpath([Path(path).parent for path in whole]) if paths else ""
    names = (Path(path).relative_to(root).as_posix() for path in whole)
    return {prefix + _printable(name): path for name, path in zip(names, paths, strict=True)}


def _matches(source: str, skip: Path) -> list[Path]:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's own raises for "~draft.txt"
    if source and path.exists():
        return [path]
    # Path.glob takes no absolute pattern, and matches hidden files.
    matches = sorted(glob.glob(str(path), recursive=True)) if source else []  # noqa: PTH207
    if not matches:
        raise NotFound(f"No file matches {source!r}; check the path.", code="no_such_file")
    return [path for path in map(Path, matches) if not path.resolve().is_relative_to(skip)]


def _files_in(path: Path, skip: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif path.resolve() != skip:
        for entry in sorted(path.iterdir()):
            hidden = entry.name.startswith(".") or entry.name.lower() in _LEFT_BY_SYSTEMS
            if not hidden and (entry.is_file() or (entry.is_dir() and not entry.is_symlink())):
                yield from _files_in(entry, skip)


def _printable(name: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)
