"""A corpus while it is being prepared: every distinct word in memory, and the text on disk."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.native.strings import ABSENT, END
from wordkiln.text.tables import Interner
from wordkiln.training.kernels.word_ids import compact, renumber, tally

_FIRST_WORDS = 1 << 12
# Each part has a tally of all words, which should be small beside the part.
_IDS_PER_WORD = 16
_SEARCH_IDS = 1 << 16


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
        parts, words = self._parts(self.ids(), len(self.words)), len(self.words)
        with ThreadPoolExecutor(len(parts)) as pool:
            return np.asarray(sum(pool.map(lambda part: tally(part, words)[0], parts)))

    def finish(self, new_ids: Ids, words: int, keep_empty: bool) -> tuple[Counts, Counts, int]:
        """Renumber the text for a vocabulary of so many `words`, and `compact` it.

        Return each word's count, each word's number of documents, and the number of documents.
        """

        def encode(part: Ids) -> tuple[Ids, Counts, Counts, int]:
            renumber(part, new_ids)
            length, documents = compact(part, keep_empty)
            return part[:length], *tally(part[:length], words), documents

        ids, size = self.ids(), 0
        parts = self._parts(ids, words)
        with ThreadPoolExecutor(len(parts)) as pool:
            kept, counts, frequencies, documents = zip(*pool.map(encode, parts), strict=True)
        for part in kept:
            ids[size : size + len(part)] = part
            size += len(part)
        self.shorten(size)
        return np.sum(counts, axis=0), np.sum(frequencies, axis=0), sum(documents)

    def keep_only(self, kept: Array) -> None:
        """Drop the words that the mask `kept` leaves out."""
        self.words = Interner.of(self.words.spans().select(kept))
        new_ids = np.where(kept, np.cumsum(kept) - 1, ABSENT).astype(np.int32)
        renumber(self.ids(), new_ids)

    def _parts(self, ids: Ids, words: int) -> list[Ids]:
        """The text as runs of whole documents, for a thread each."""
        count = max(1, min(self._threads, len(ids) // (_IDS_PER_WORD * words + 1)))
        cuts = [0]
        for part in range(1, count):
            cuts.append(_next_document(ids, max(cuts[-1], len(ids) * part // count)))
        return [ids[start:end] for start, end in pairwise([*cuts, len(ids)])]


def _next_document(ids: Ids, start: int) -> int:
    for at in range(start, len(ids), _SEARCH_IDS):
        if len(ends := np.flatnonzero(ids[at : at + _SEARCH_IDS] == END)):
            return at + int(ends[0]) + 1
    return len(ids)
