"""Faults of the machine, as opposed to faults of the input."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wordkiln.errors import Unavailable

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class Outage(Unavailable):
    """The database or the store does not answer. The same call may work in a moment."""


class DiskFull(Unavailable):
    """There is no room to write."""

    code = "disk_full"

    def __init__(self) -> None:
        super().__init__(
            "The disk is full: no space is left for the data folder. Free some, for example "
            "with `wordkiln prune`, and try again."
        )


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < 2**16


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    """Turn a write that failed for lack of room in `folder` into DiskFull."""
    try:
        yield
    except OSError as error:
        # NumPy reports a short write with no error number.
        if error.errno in _NO_ROOM or (error.errno is None and is_full(folder)):
            raise DiskFull from error
        raise
