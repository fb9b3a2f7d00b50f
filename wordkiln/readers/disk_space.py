"""Rejecting an upload early if the job's intermediate files would fill the scratch disk."""

import shutil
from collections.abc import Callable
from pathlib import Path

from wordkiln.core.context import JobContext, Progress, Source
from wordkiln.errors import TooLarge
from wordkiln.readers.unpack import members

_STEP_BYTES = 1 << 22
_MOST_EXTRA_BYTES = 1 << 30


class DiskSpaceGuard:
    """A monitor that compares the bytes read from an upload with the scratch folder's growth.

    `fraction` gives the share of the upload that has been read.
    """

    def __init__(
        self, source: Source, member: str | None, context: JobContext, fraction: Callable[[], float]
    ) -> None:
        self._source = source
        self._member = member
        self._context = context
        self._fraction = fraction
        self._read = self._checked = self._start = self._used = 0
        self._size: int | None = None

    def count(self, size: int) -> None:
        """Record that `size` more unpacked bytes have been read."""
        self._read += size
        if self._read < self._checked + _STEP_BYTES:
            return
        is_first, self._checked = not self._checked, self._read
        used = _bytes_in(self._context.scratch)
        if is_first:
            self._start, self._used = self._read, used
            return
        free, grown = shutil.disk_usage(self._context.scratch).free, used - self._used
        # Jobs write in bursts, so the rate is trusted only once much has been written.
        if grown < min(free / 8, 1 << 28) or grown <= 0:
            return
        rate = grown / (self._read - self._start)
        fitting = self._read + free / rate
        if self._read > fitting * self._fraction() and (size := self._measure(fitting)) > fitting:
            raise TooLarge(
                f"{self._source.name} holds about {size / 1e6:,.0f} MB, for which the job needs "
                f"about {size * rate / 1e6:,.0f} MB of disk, and {(free + used) / 1e6:,.0f} MB "
                "are free. Use less text, or give the scratch folder a larger disk.",
                param="files",
            )

    def _measure(self, most: float) -> int:
        """Return the unpacked size, counted up to `most` bytes and extrapolated from there.

        Counting is needed because the compression ratio may vary through a file.
        """
        if self._size is None:
            size = 0
            for member in members(self._source, self._member, self._context.max_unpacked_bytes):
                share = member.fraction()
                while block := member.stream.read(_STEP_BYTES):
                    self._context.monitor.report(Progress("reading", self._fraction()))
                    size, before, share = size + len(block), share, member.fraction()
                    # A decompressor reads ahead, so the fraction is exact only when it advances.
                    if size > most and (share > before or size > most + _MOST_EXTRA_BYTES):
                        return int(size / before)
            self._size = size
        return self._size


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))
