"""A corpus while it is being prepared: every distinct word in memory, and the text on disk."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, repeat
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.strings import ABSENT, END
from wordkiln.storage.mapping import map_file
from wordkiln.text.kernels.word_ids import add_tally, compact, renumber, tally
from wordkiln.text.tables import Interner

_FIRST_WORDS = 1 << 12
# Each shard has a tally of all words, which should be small beside the shard.
_IDS_PER_WORD = 16
_CHUNK_IDS = 1 << 18


class IdText:
    def __init__(self, path: Path, threads: int) -> None:
        self.words = Interner(_FIRST_WORDS)
        self._path, self._threads = path, threads
        path.write_bytes(b"")

    def append(self, ids: Ids) -> None:
        with self._path.open("ab") as file:
            file.write(ids.data)

    def ids(self, *, writable: bool = True) -> Ids:
        """Return the whole text, memory-mapped."""
        if not self._path.stat().st_size:
            return np.empty(0, np.int32)
        return np.asarray(np.memmap(self._path, np.int32, "r+" if writable else "r"))

    def shorten(self, length: int) -> None:
        """Truncate the text. No mapping of it may be left."""
        os.truncate(self._path, length * np.int32().itemsize)

    def counts(self) -> Counts:
        ids, words = self.ids(), len(self.words)
        shards = [ids[shard.start : shard.stop] for shard in self._shards(ids, words)]
        with ThreadPoolExecutor(len(shards)) as pool:
            return np.asarray(sum(pool.map(lambda shard: tally(shard, words)[0], shards)))

    def finish(self, new_ids: Ids, words: int, keep_empty: bool) -> tuple[Counts, Counts, int]:
        """Renumber the text for a vocabulary of `words` words, and `compact` it.

        Return each word's count, each word's number of documents, and the number of documents.
        """

        def encode(ids: Ids, shard: range) -> tuple[range, Counts, int]:
            rows, previous, documents = np.zeros((words, 3), np.int64), END, 0
            with self._writing_from(shard.start) as file:
                for chunk in _copies(ids, shard):
                    renumber(chunk, new_ids)
                    length, previous = compact(chunk, keep_empty, previous)
                    documents = add_tally(chunk[:length], rows, documents)
                    file.write(chunk[:length].data)
                return range(shard.start, file.tell() // ids.itemsize), rows, documents

        ids = self.ids(writable=False)
        shards = self._shards(ids, words)
        with ThreadPoolExecutor(len(shards)) as pool:
            kept, tallies, documents = zip(*pool.map(encode, repeat(ids), shards), strict=True)
        with self._writing_from(kept[0].stop) as file:
            for shard in kept[1:]:
                file.writelines(chunk.data for chunk in _copies(ids, shard))
        del ids
        self.shorten(sum(map(len, kept)))
        counts, frequencies = (sum(rows[:, column] for rows in tallies) for column in range(2))
        return np.asarray(counts), np.asarray(frequencies), sum(documents)

    def release(self) -> Ids:
        """Map the text and unlink its file, so that its disk space is freed with the mapping."""
        ids = map_file(self._path).view(np.int32)
        self._path.unlink()
        return ids

    def keep_only(self, kept: Array) -> None:
        """Drop the words that the mask `kept` leaves out."""
        self.words = Interner.of(self.words.spans().select(kept))
        new_ids = np.where(kept, np.cumsum(kept) - 1, ABSENT).astype(np.int32)
        renumber(self.ids(), new_ids)

    def _writing_from(self, place: int) -> BinaryIO:
        """Open the file at an id's position. Writing through a map would fault on each page."""
        file = self._path.open("r+b")
        file.seek(place * np.int32().itemsize)
        return file

    def _shards(self, ids: Ids, words: int) -> list[range]:
        """Split the text into shards of whole documents, one for each thread."""
        count = max(1, min(self._threads, len(ids) // (_IDS_PER_WORD * words + 1)))
        splits = [0]
        for shard in range(1, count):
            splits.append(_next_document(ids, max(splits[-1], len(ids) * shard // count)))
        return [range(start, end) for start, end in pairwise([*splits, len(ids)])]


def _copies(ids: Ids, shard: range) -> Iterator[Ids]:
    for start in shard[::_CHUNK_IDS]:
        yield ids[start : min(start + _CHUNK_IDS, shard.stop)].copy()


def _next_document(ids: Ids, start: int) -> int:
    for at in range(start, len(ids), _CHUNK_IDS):
        if len(ends := np.flatnonzero(ids[at : at + _CHUNK_IDS] == END)):
            return at + int(ends[0]) + 1
    return len(ids)
