"""Expanding the files, folders and glob patterns that a user names into a job's input files."""

import glob
import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from wordkiln.errors import InvalidInput, NoSuchFile

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike]
"""Files, folders and glob patterns: one, or several."""

_TEXTS_HINT = "Texts themselves go in texts=."
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\udc80-\udcff]")
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}


def find_files(sources: Sources, *, skip: Path | None = None) -> list[Path]:
    """Return every file that the sources name, once, in a stable order."""
    return [file for files in files_by_source(sources, skip).values() for file in files]


def files_by_source(sources: Sources, skip: Path | None) -> dict[str, list[Path]]:
    """Return the files that each source is the first to name.

    Folders are searched to any depth. Folders and patterns leave out hidden files and `skip`. A
    folder's hidden files are logged here, since no job ever sees them.
    """
    found: dict[str, list[Path]] = {}
    seen: set[Path] = set()
    hidden: list[Path] = []
    skip = skip and skip.resolve()
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if not isinstance(source, str | os.PathLike):
            raise InvalidInput(f"{source!r:.60} is not a path. {_TEXTS_HINT}", param="files")
        matches = _matches(os.fspath(source), skip)
        files = [file for match in matches for file in _files_in(match, skip, hidden)]
        if not files:
            raise InvalidInput(f"There are no files in {source}; name a folder that has some.")
        for file in files:
            if (resolved := file.resolve()) not in seen:
                seen.add(resolved)
                found.setdefault(os.fspath(source), []).append(file)
    if hidden:
        shown = ", ".join(map(str, hidden[:10])) + (", ..." if hidden[10:] else ".")
        log.warning("Skipped %d hidden file(s) or folder(s): %s", len(hidden), shown)
    return found


def name_uploads(paths: Sequence[Path]) -> dict[str, Path]:
    """Label each file by its path below the folder that holds them all, so no two collide."""
    whole = [os.path.normpath(path.absolute()) for path in paths]
    root = os.path.commonpath([Path(path).parent for path in whole]) if paths else ""
    names = (Path(path).relative_to(root).as_posix() for path in whole)
    return {printable(name): path for name, path in zip(names, paths, strict=True)}


def row_id(path: str, row: int) -> str:
    """Return the id of a table's row in a folder of documents."""
    return f"{path}#{row}"


def file_of(id_: str) -> str:
    """Return the path in the id of a file or of a table's row."""
    path, mark, row = id_.rpartition("#")
    return path if mark and row.isdecimal() else id_


def _matches(source: str, skip: Path | None) -> list[Path]:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's own raises for "~draft.txt"
    if source and os.path.exists(path):  # noqa: PTH110 - Path's own raises for a long text
        return [path]
    # Path.glob takes no absolute pattern, and matches hidden files.
    is_pattern = source and "\0" not in source
    matches = sorted(glob.glob(str(path), recursive=True)) if is_pattern else []  # noqa: PTH207
    if not matches:
        raise NoSuchFile(
            f"No file matches {source[:200]!r}; check the path. {_TEXTS_HINT}", param="files"
        )
    return [
        path for path in map(Path, matches) if not (skip and path.resolve().is_relative_to(skip))
    ]


def _files_in(path: Path, skip: Path | None, hidden: list[Path]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif path.resolve() != skip:
        for entry in sorted(path.iterdir()):
            if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FILES:
                hidden.append(entry)
            elif entry.is_file() or (entry.is_dir() and not entry.is_symlink()):
                yield from _files_in(entry, skip, hidden)


def printable(name: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)
