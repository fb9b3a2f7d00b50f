"""fastText's character n-gram vectors, which give a vector to any spelling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Counts, Floats
from wordkiln.runtime.pacing import paced
from wordkiln.vectors.kernels.ngram_sums import sum_ngram_rows
from wordkiln.vectors.kernels.ngrams import ngram_buckets
from wordkiln.vectors.matrices import Matrix, Storage, open_matrix, store_matrix

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class NgramHasher:
    min_n: int
    max_n: int
    buckets: int

    def hash(self, words: Sequence[str]) -> tuple[Counts, Counts]:
        """Return `starts` and `found`: word w has the buckets `found[starts[w]:starts[w + 1]]`."""
        return self.hash_bytes([word.encode(errors="surrogatepass") for word in words])

    def hash_bytes(self, keys: Sequence[bytes]) -> tuple[Counts, Counts]:
        # fastText gives its end-of-line word no n-grams.
        marked = [b"" if key == b"</s>" else b"<%b>" % key for key in keys]
        bounds = np.cumsum([0, *map(len, marked)], dtype=np.int64)
        text = np.frombuffer(b"".join(marked), np.uint8)
        return ngram_buckets(text, bounds, self.min_n, self.max_n, self.buckets)


@dataclass(frozen=True)
class Subwords:
    """A word in the vocabulary is the mean of its own row and its n-grams' rows; any other word
    is the mean of its n-grams' rows. A bucket that is not stored counts as zero."""

    hasher: NgramHasher
    bucket_ids: Counts
    """The buckets that are stored, in rising order."""
    bucket_rows: Matrix
    word_rows: Matrix
    """Each word's own row, or none at all: see `own_rows`."""

    def vector(self, word: str) -> Floats | None:
        """Return the vector of a word outside the vocabulary, or None if no n-gram of it is
        stored."""
        _, found = self.hasher.hash([word])
        total = np.zeros(self.bucket_rows.shape[1], np.float32)
        for some in paced(len(found), _ROWS_AT_ONCE):
            places = np.searchsorted(self.bucket_ids, found[some])
            inside = places < len(self.bucket_ids)
            stored = places[inside][self.bucket_ids[places[inside]] == found[some][inside]]
            total += self.bucket_rows[stored].sum(axis=0)
        return total / np.float32(len(found)) if total.any() else None

    def own_rows(self, words: Sequence[str], vectors: Matrix) -> Matrix:
        """Return the own rows of a vocabulary's words, which fine-tuning and fastText's format
        need.

        If none is stored, they are those that give the words' `vectors`.
        """
        if len(self.word_rows):
            return self.word_rows
        starts, found = self.hasher.hash(words)
        sums = sum_ngram_rows(starts, found, self.bucket_ids, np.asarray(self.bucket_rows))
        members = (np.diff(starts) + 1).astype(np.float32)
        return np.asarray(np.asarray(vectors) * members[:, None] - sums)

    def without_word_rows(self) -> Self:
        """Return a copy with only the arrays that queries need."""
        return replace(self, word_rows=self.word_rows[:0])

    def arrays(self, storage: Storage = "float32") -> dict[str, Array]:
        hasher = self.hasher
        return {
            "subword_hasher": np.array([hasher.min_n, hasher.max_n, hasher.buckets], np.int64),
            "subword_bucket_ids": self.bucket_ids,
            **store_matrix("subword_bucket_rows", self.bucket_rows, storage),
            **store_matrix("subword_word_rows", self.word_rows, storage),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self | None:
        """Return the subwords of a stored version, or None if it has none."""
        if "subword_hasher" not in arrays:
            return None
        return cls(
            NgramHasher(*arrays["subword_hasher"].tolist()),
            arrays["subword_bucket_ids"],
            open_matrix("subword_bucket_rows", arrays),
            open_matrix("subword_word_rows", arrays),
        )
