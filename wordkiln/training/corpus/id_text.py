"""A corpus while it is being prepared: every distinct word in memory, and the text on disk."""

import os
from pathlib import Path

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.native.strings import ABSENT
from wordkiln.text.tables import Interner
from wordkiln.training.kernels.word_ids import renumber, tally


class IdText:
    def __init__(self, path: Path) -> None:
        self.words = Interner()
        self._path = path
        path.write_bytes(b"")

    def append(self, ids: Ids) -> None:
        with self._path.open("ab") as file:
            file.write(ids.data)

    def ids(self, *, writable: bool = True) -> Ids:
        """The whole text, mapped."""
        if not self._path.stat().st_size:
            return np.empty(0, np.int32)
        return np.asarray(np.memmap(self._path, np.int32, "r+" if writable else "r"))

    def shorten(self, length: int) -> None:
        """Use no earlier mapping after this."""
        os.truncate(self._path, length * np.int32().itemsize)

    def counts(self) -> Counts:
        return tally(self.ids(), len(self.words))[0]

    def keep_only(self, kept: Array) -> None:
        """Drop the words that the mask `kept` leaves out."""
        self.words = Interner.of(self.words.spans().select(kept))
        new_ids = np.where(kept, np.cumsum(kept) - 1, ABSENT).astype(np.int32)
        renumber(self.ids(), new_ids)
