"""Recognising Wordkiln's own entries in a data folder, and keeping them private.

A data folder may also hold its user's own things, even under `tmp/` or `files/`. Those are never
deleted, and the mode of a folder that holds any is never changed.
"""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from wordkiln.storage.scratch import SUFFIX

STORED_FOLDER = re.compile(r"(.+-)?[0-9a-f]{16}-\d+(-\d+)?")
"""The name of a version's or a checkpoint's folder, which has its job's id and attempt number."""

_OUR_FILES = re.compile(r"wordkiln\.db(-wal|-shm|-journal|\.lock|\.reserve)?|admin\.key")
_OUR_FOLDERS = {
    "files": re.compile(r"[0-9a-f]{64}"),
    "versions": STORED_FOLDER,
    "checkpoints": STORED_FOLDER,
    "cache": STORED_FOLDER,
    "tmp": re.compile(f".+{re.escape(SUFFIX)}"),
}
# The container image keeps its compiled kernels in the data folder. Systems leave the others.
_NEUTRAL = {"kernels", "lost+found", ".DS_Store"}


def prepare_data_folder(root: Path) -> None:
    """Create the folder if needed, and make Wordkiln's entries private to this account."""
    root.mkdir(0o700, parents=True, exist_ok=True)
    if _is_exposed(root) and not foreign_entry(root):
        make_private(root)
    for path in root.iterdir():
        if _OUR_FILES.fullmatch(path.name):
            make_private(path)
        elif path.name in _OUR_FOLDERS and path.is_dir() and _is_exposed(path):
            ours, others = _split(path)
            for entry in [path] if ours and not others else ours:
                make_private(entry)


def foreign_entry(root: Path) -> Path | None:
    """Return one entry of a data folder that Wordkiln did not make, or None."""
    for path in root.iterdir():
        if path.name in _OUR_FOLDERS and path.is_dir():
            if others := _split(path)[1]:
                return others[0]
        elif not (_OUR_FILES.fullmatch(path.name) or path.name in _NEUTRAL):
            return path
    return None


def is_in_store(path: Path) -> bool:
    """Return whether a path is, or lies in, a version or checkpoint folder of a store."""
    return any(
        _OUR_FOLDERS.get(folder.parent.name) is STORED_FOLDER
        and STORED_FOLDER.fullmatch(folder.name)
        for folder in (path, *path.parents)
    )


def make_private(path: Path) -> None:
    """Remove group and other permissions, unless another account owns the path."""
    with suppress(OSError):  # It may have gone, or lie on a disk that is read-only or has no modes.
        status = path.stat()
        if status.st_uid == os.geteuid() and status.st_mode & 0o077:
            path.chmod(stat.S_IMODE(status.st_mode) & ~0o077)


def _is_exposed(folder: Path) -> bool:
    return bool(folder.stat().st_mode & 0o077)


def _split(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return Wordkiln's entries and the user's entries of one subfolder of the data folder."""
    ours: list[Path] = []
    others: list[Path] = []
    for path in folder.iterdir():
        if path.name not in _NEUTRAL:
            (ours if _OUR_FOLDERS[folder.name].fullmatch(path.name) else others).append(path)
    return ours, others
