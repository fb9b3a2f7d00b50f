"""Temporary folders that are cleared away even if their process is killed.

A folder's process holds a lock on it. The system drops the lock when the process dies, so a folder
that can be locked has been abandoned. Only folders with our suffix are ever cleared.
"""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from wordkiln.runtime.locks import locked
from wordkiln.runtime.resources import translate_disk_full

SUFFIX = ".wordkiln-scratch"


class Scratch:
    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(0o700, parents=True, exist_ok=True)

    def path(self, name: str) -> Path:
        return self.root / f"{name}{SUFFIX}"

    @contextmanager
    def folder(self, name: str | None = None) -> Iterator[Path]:
        """Yield an empty folder, and remove it on exit. A full disk raises `DiskFull`."""
        path = self.path(name or secrets.token_hex(8))
        with ExitStack() as stack, translate_disk_full(self.root):
            with locked(self.root, shared=True):  # Hide the folder until it is locked.
                path.mkdir(0o700)
                stack.enter_context(in_use(path))
            stack.callback(shutil.rmtree, path, ignore_errors=True)
            yield path

    def clear_abandoned(self) -> list[str]:
        """Remove the folders of dead processes, and return their names."""
        abandoned = []
        with locked(self.root):
            paths = [path for path in self.root.glob(f"*{SUFFIX}") if path.is_dir()]
        for path in paths:
            with (
                suppress(BlockingIOError, FileNotFoundError),
                locked(path, wait=False),
            ):
                shutil.rmtree(path)
                abandoned.append(path.name.removesuffix(SUFFIX))
        return abandoned


def in_use(folder: Path) -> AbstractContextManager[None]:
    """Keep a scratch folder from being cleared. Each process that writes in it must do so."""
    return locked(folder, shared=True)


def flush(path: Path) -> None:
    """Make a file's content, or a folder's list of names, survive a loss of power."""
    is_windows = sys.platform == "win32"
    if is_windows and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if is_windows else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
