"""Locks on folders and files, which hold between processes and end when their process dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_WAIT_SECONDS = 5

if sys.platform == "win32":
    from wordkiln.runtime.windows import lock_descriptor, open_lock, unlock_descriptor
else:
    import fcntl

    def open_lock(path: Path) -> int:
        return os.open(path, os.O_RDONLY)

    def lock_descriptor(descriptor: int, shared: bool, wait: bool) -> None:
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        fcntl.flock(descriptor, mode if wait else mode | fcntl.LOCK_NB)

    def unlock_descriptor(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Hold a lock on a path. Without `wait`, raise BlockingIOError if another process has it."""
    descriptor = open_lock(path)
    try:
        lock_descriptor(descriptor, shared, wait)
        try:
            yield
        finally:
            unlock_descriptor(descriptor)  # A child forked meanwhile would keep the lock.
    finally:
        os.close(descriptor)


@contextmanager
def locked_if_possible(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Hold a lock on a path, or go on without it if it cannot be had within five seconds."""
    deadline = time.monotonic() + _WAIT_SECONDS
    with ExitStack() as stack:
        with suppress(OSError):
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    stack.enter_context(locked(path, shared=shared, wait=False))
                    break
                time.sleep(0.001)
        yield
