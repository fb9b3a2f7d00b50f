"""A model's words and their counts, as flat arrays that processes can map and share."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Bytes, Counts
from wordkiln.text.results import VocabularyPage, Word


class Vocabulary:
    """Word i is the UTF-8 in `text[bounds[i]:bounds[i + 1]]`.

    The lookup table is stored too, so opening a vocabulary costs nothing: the words whose CRC-32
    falls in bucket b are `members[starts[b]:starts[b + 1]]`.
    """

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = {name: array for name, array in arrays.items() if name.startswith("vocab_")}
        self.text: Bytes = arrays["vocab_text"]
        self.bounds: Counts = arrays["vocab_bounds"]
        self.counts: Counts | None = arrays.get("vocab_counts")
        self.document_frequencies: Counts | None = arrays.get("vocab_document_frequencies")
        self.documents = int(arrays["vocab_documents"][0])
        # Indexing a memoryview is several times faster than indexing an array.
        self._text = self.text.data
        self._bounds = self.bounds.data
        self._starts = arrays["vocab_bucket_starts"].data
        self._members = arrays["vocab_bucket_members"].data

    @classmethod
    def build(
        cls,
        words: Sequence[str],
        counts: Sequence[int] | Array | None = None,
        document_frequencies: Sequence[int] | Array | None = None,
        documents: int = 0,
        ranked: int = 0,
    ) -> Self:
        """Return the vocabulary of distinct `words`, in their order. Imports have no counts."""
        encoded = [word.encode() for word in words]
        text = np.frombuffer(b"".join(encoded), np.uint8)
        bounds = _running_total(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        checksums = np.fromiter(map(crc32, encoded), np.int64, len(encoded))
        built = cls.of_text(text, bounds, checksums, counts, document_frequencies, documents)
        if ranked:
            built._arrays["vocab_ranked"] = np.array([ranked], np.int64)
        return built

    @classmethod
    def of_text(
        cls,
        text: Bytes,
        bounds: Counts,
        checksums: Counts,
        counts: Sequence[int] | Array | None,
        document_frequencies: Sequence[int] | Array | None,
        documents: int,
    ) -> Self:
        """Like `build`, but for words that lie end to end in UTF-8, with the CRC-32 of each."""
        size = len(checksums)
        buckets = checksums % (size + 1)
        arrays: dict[str, Array] = {
            "vocab_text": text,
            "vocab_bounds": bounds,
            "vocab_bucket_starts": _running_total(np.bincount(buckets, minlength=size + 1)),
            "vocab_bucket_members": np.sort(buckets << 32 | np.arange(size)).astype(np.int32),
            "vocab_documents": np.array([documents], np.int64),
        }
        if counts is not None:
            arrays["vocab_counts"] = np.asarray(counts, np.int64)
        if document_frequencies is not None:
            arrays["vocab_document_frequencies"] = np.asarray(document_frequencies, np.int64)
        return cls(arrays)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays)

    def arrays(self) -> dict[str, Array]:
        return dict(self._arrays)

    def __reduce__(self) -> tuple[type[Self], tuple[Arrays]]:
        """Pickle the arrays, since memoryviews cannot be pickled."""
        return type(self), (self._arrays,)

    def __len__(self) -> int:
        return len(self._members)

    def index(self, word: str) -> int | None:
        """Return the row of a word, exactly as written."""
        key = _utf8(word)
        bucket = crc32(key) % (len(self._members) + 1)
        for index in self._members[self._starts[bucket] : self._starts[bucket + 1]]:
            if self._text[self._bounds[index] : self._bounds[index + 1]] == key:
                return index
        return None

    def word(self, index: int) -> str:
        return str(self._text[self._bounds[index] : self._bounds[index + 1]], "utf-8")

    def words(self) -> list[str]:
        text = self._text.tobytes()
        return [text[start:end].decode() for start, end in pairwise(self._bounds)]

    def page(self, prefix: str, offset: int, limit: int) -> VocabularyPage:
        """Return some of the words that begin with `prefix`, in order."""
        found = self._starting_with(prefix) if prefix else range(len(self))
        words = [
            Word(self.word(index), index, None if self.counts is None else int(self.counts[index]))
            for index in map(int, found[offset : offset + limit])
        ]
        return VocabularyPage(len(found), words)

    def _starting_with(self, prefix: str) -> Counts:
        key = _utf8(prefix)
        found = np.flatnonzero(np.diff(self.bounds) >= len(key))
        for offset, byte in enumerate(key):
            if not len(found):
                break
            found = found[self.text[self.bounds[found] + offset] == byte]
        return found

    @property
    def ranked(self) -> int:
        """How many of the first words were imported without counts, in order of frequency."""
        return len(self) if self.counts is None else int(self._arrays.get("vocab_ranked", [0])[0])

    @cached_property
    def total_count(self) -> int:
        """The sum of the counts; 0 if they are unknown."""
        return 0 if self.counts is None else int(self.counts.sum())


def _running_total(sizes: Counts) -> Counts:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes)])


def _utf8(query: str) -> bytes:
    """Encode a query so that a lone surrogate matches no word, rather than failing."""
    return query.encode(errors="surrogatepass")
