"""Disk space reserved beside a SQLite file, since even deleting a row needs space to write.

On a full disk, half of the reserve is freed for the service, which can then fail and cancel jobs.
The other half is kept for `prune`.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 2**20


class Reserve:
    def __init__(self, database_file: Path) -> None:
        self._path = database_file.with_name(f"{database_file.name}.reserve")

    def adjust(self) -> bool:
        """Halve the reserve on a full disk, or refill it. Return whether disk space is low."""
        with suppress(OSError):  # SQLite will report what is wrong with the folder.
            free = shutil.disk_usage(self._path.parent).free
            size = self._path.stat().st_size if self._path.exists() else 0
            if free < RESERVE_BYTES // 4 and size > RESERVE_BYTES // 2:
                os.truncate(self._path, RESERVE_BYTES // 2)
            elif free > 2 * RESERVE_BYTES and size < RESERVE_BYTES:
                self._fill()
            return free < RESERVE_BYTES
        return False

    def release(self) -> None:
        """Free the whole reserve. `adjust` refills it once the disk has space again."""
        with suppress(OSError):
            os.truncate(self._path, 0)

    def _fill(self) -> None:
        self._path.touch(0o600)
        self._path.write_bytes(os.urandom(RESERVE_BYTES))  # A disk may compress zeros away.
