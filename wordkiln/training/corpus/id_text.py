"""A corpus while it is being prepared: every distinct word in memory, and the text on disk."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.strings import ABSENT, END
from wordkiln.text.tables import Interner
from wordkiln.training.kernels.word_ids import add_tally, compact, renumber, tally

_FIRST_WORDS = 1 << 12
# Each part has a tally of all words, which should be small beside the part.
_IDS_PER_WORD = 16
_PIECE_IDS = 1 << 18


class IdText:
    def __init__(self, path: Path, threads: int) -> None:
        self.words = Interner(_FIRST_WORDS)
        self._path, self._threads = path, threads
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
        ids, words = self.ids(), len(self.words)
        parts = [ids[part.start : part.stop] for part in self._parts(ids, words)]
        with ThreadPoolExecutor(len(parts)) as pool:
            return np.asarray(sum(pool.map(lambda part: tally(part, words)[0], parts)))

    def finish(self, new_ids: Ids, words: int, keep_empty: bool) -> tuple[Counts, Counts, int]:
        """Renumber the text for a vocabulary of so many `words`, and `compact` it.

        Return each word's count, each word's number of documents, and the number of documents.
        """

        def encode(part: range) -> tuple[range, Counts, int]:
            rows, previous, documents = np.zeros((words, 3), np.int64), END, 0
            with self._writing_from(part.start) as file:
                for piece in _copies(ids, part):
                    renumber(piece, new_ids)
                    length, previous = compact(piece, keep_empty, previous)
                    documents = add_tally(piece[:length], rows, documents)
                    file.write(piece[:length].data)
                return range(part.start, file.tell() // ids.itemsize), rows, documents

        ids = self.ids(writable=False)
        parts = self._parts(ids, words)
        with ThreadPoolExecutor(len(parts)) as pool:
            kept, tallies, documents = zip(*pool.map(encode, parts), strict=True)
        with self._writing_from(kept[0].stop) as file:
            file.writelines(piece.data for part in kept[1:] for piece in _copies(ids, part))
        self.shorten(sum(map(len, kept)))
        counts, frequencies = (sum(rows[:, column] for rows in tallies) for column in range(2))
        return np.asarray(counts), np.asarray(frequencies), sum(documents)

    def release(self) -> Ids:
        """The text, mapped for the last time. Its room on disk and in memory goes with the map."""
        ids = self.ids(writable=False)
        self._path.unlink()
        return ids

    def keep_only(self, kept: Array) -> None:
        """Drop the words that the mask `kept` leaves out."""
        self.words = Interner.of(self.words.spans().select(kept))
        new_ids = np.where(kept, np.cumsum(kept) - 1, ABSENT).astype(np.int32)
        renumber(self.ids(), new_ids)

    def _writing_from(self, place: int) -> BinaryIO:
        """Writing through a map would cost a fault for each page."""
        file = self._path.open("r+b")
        file.seek(place * np.int32().itemsize)
        return file

    def _parts(self, ids: Ids, words: int) -> list[range]:
        """The text as runs of whole documents, for a thread each."""
        count = max(1, min(self._threads, len(ids) // (_IDS_PER_WORD * words + 1)))
        cuts = [0]
        for part in range(1, count):
            cuts.append(_next_document(ids, max(cuts[-1], len(ids) * part // count)))
        return [range(start, end) for start, end in pairwise([*cuts, len(ids)])]


def _copies(ids: Ids, part: range) -> Iterator[Ids]:
    for start in part[::_PIECE_IDS]:
        yield ids[start : min(start + _PIECE_IDS, part.stop)].copy()


def _next_document(ids: Ids, start: int) -> int:
    for at in range(start, len(ids), _PIECE_IDS):
        if len(ends := np.flatnonzero(ids[at : at + _PIECE_IDS] == END)):
            return at + int(ends[0]) + 1
    return len(ids)
