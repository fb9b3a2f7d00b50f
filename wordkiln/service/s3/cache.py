"""Local copies of a bucket's versions, shared by the processes of one machine."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from wordkiln.errors import OutOfResources, Unavailable
from wordkiln.runtime.locks import locked
from wordkiln.storage.data_folder import STORED_FOLDER
from wordkiln.storage.folder import open_verified_version
from wordkiln.storage.hard_links import link_duplicates
from wordkiln.storage.scratch import Scratch

GRACE_SECONDS = 30
"""A copy fetched this recently may not have been mapped yet, so it is not evicted."""


class VersionCache:
    """Past its size, it drops the copies used longest ago. A process keeps what it has mapped."""

    def __init__(self, root: Path, scratch: Scratch, max_bytes: int) -> None:
        self._root = root
        self._scratch = scratch
        self._max_bytes = max_bytes
        root.mkdir(0o700, exist_ok=True)

    def fetch(self, name: str, download: Callable[[Path], None], *, reuse: bool = True) -> Path:
        """The cached copy if it is sound, or else a new one.

        A new one is returned as the bucket gave it: its reader verifies it, and can name the
        version if the damage is in the bucket itself.
        """
        path = self._root / name
        if reuse and self._touch(path) and _is_sound(path):
            return path
        with self._scratch.folder() as scratch:
            fresh = scratch / "fresh"
            fresh.mkdir(0o700)
            download(fresh)
            with locked(self._root):
                # If another process was quicker, its copy stays, so that both map the same pages.
                if not (reuse and _is_sound(path)):
                    self.link_cached_files(fresh)
                    _move_away(path, scratch)
                    fresh.rename(path)
                os.utime(path)
                for stale in self._surplus(keep=path):
                    _move_away(stale, scratch)
        return path

    def link_cached_files(self, folder: Path) -> None:
        """Give a folder that is being downloaded the large files that the cache already has."""
        link_duplicates(folder, self._root)

    def discard(self, name: str) -> None:
        """Remove the copy of a deleted folder. This needs no room on the disk."""
        if (self._root / name).exists():
            with locked(self._root):
                shutil.rmtree(self._root / name, ignore_errors=True)

    def copies(self) -> list[Path]:
        """Our copies. Whatever else the folder holds is the user's."""
        named = (path for path in self._root.iterdir() if STORED_FOLDER.fullmatch(path.name))
        return [path for path in named if path.is_dir()]

    def _touch(self, path: Path) -> bool:
        with locked(self._root, shared=True):
            if found := path.exists():
                os.utime(path)
        return found

    def _surplus(self, keep: Path) -> list[Path]:
        used = {path: path.stat().st_mtime for path in self.copies()}
        files = {path: [file.stat() for file in path.iterdir()] for path in used}
        sizes = {file.st_ino: file.st_size for each in files.values() for file in each}
        names = Counter(file.st_ino for each in files.values() for file in each)
        excess = sum(sizes.values()) - self._max_bytes
        surplus = []
        for path in sorted(used, key=used.__getitem__):
            if excess > 0 and path != keep and used[path] < time.time() - GRACE_SECONDS:
                surplus.append(path)
                for file in files[path]:
                    names[file.st_ino] -= 1
                    excess -= 0 if names[file.st_ino] else file.st_size
        return surplus


def _is_sound(path: Path) -> bool:
    try:
        open_verified_version(path, path.name)
    except OutOfResources:
        raise
    except Unavailable:
        return False
    return True


def _move_away(path: Path, scratch: Path) -> None:
    """One rename, so that nobody sees half a copy. It is deleted with the scratch folder."""
    if path.exists():
        path.rename(scratch / path.name)
