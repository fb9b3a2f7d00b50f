"""Locks on folders, which hold between processes and end when their process dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_WAIT_SECONDS = 5


@contextmanager
def locked(folder: Path, operation: int) -> Iterator[None]:
    """Hold a lock on a folder. `operation` is as for `fcntl.flock`."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        try:
            yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # A child forked meanwhile would keep the lock.
    finally:
        os.close(descriptor)


@contextmanager
def locked_if_possible(folder: Path, operation: int) -> Iterator[None]:
    """Hold a lock on a folder, or go on without it if it cannot be had within five seconds."""
    deadline = time.monotonic() + _WAIT_SECONDS
    with ExitStack() as stack:
        with suppress(OSError):
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    stack.enter_context(locked(folder, operation | fcntl.LOCK_NB))
                    break
                time.sleep(0.001)
        yield
