"""The signal by which a server's workers tell each other that the registry has changed."""

import mmap
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FOLDER = "WORDKILN_WORKERS_DIR"
_STAMP = "changes"
_MEMORY_DISK = Path("/dev/shm")


class ChangeSignal:
    """Eight bytes of shared memory, cheap enough to read on every request."""

    def __init__(self) -> None:
        if folder := shared_folder():
            with (folder / _STAMP).open("r+b") as file:
                memory = mmap.mmap(file.fileno(), 8)
        else:
            memory = mmap.mmap(-1, 8)
        self._stamp = memoryview(memory).cast("q")

    def read(self) -> int:
        return self._stamp[0]

    def signal(self) -> None:
        """Write a stamp that was never there before, so that racing writers need no lock."""
        self._stamp[0] = time.monotonic_ns()


def shared_folder() -> Path | None:
    """Return the folder that this server's workers share, if it has several."""
    return Path(os.environ[_FOLDER]) if _FOLDER in os.environ else None


@contextmanager
def sharing_a_folder() -> Iterator[None]:
    """Give the workers started in this block a folder for the change signal and their metrics.

    It is in memory if possible: writing to a mapped file on a full disk kills the process.
    """
    parent = _MEMORY_DISK if os.access(_MEMORY_DISK, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="wordkiln-", dir=parent) as folder:
        Path(folder, _STAMP).write_bytes(bytes(8))
        os.environ[_FOLDER] = os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield
