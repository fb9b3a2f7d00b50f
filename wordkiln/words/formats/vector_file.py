"""The structure that every format is read into and written from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wordkiln.jit.arrays import Counts, Floats
from wordkiln.storage.fasttext_layout import Supervised
from wordkiln.vectors.matrices import Matrix
from wordkiln.vectors.subwords import Subwords
from wordkiln.words.formats.matrix import rows_per_block


@dataclass(frozen=True)
class VectorFile:
    words: Sequence[str]
    vectors: Matrix
    counts: Counts | None = None
    subwords: Subwords | None = None
    warnings: Sequence[str] = ()
    """Warnings about the file that the vectors were read from."""
    supervised: Supervised | None = None
    """The rest of the file, if it is a fastText classifier."""

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    def blocks(self) -> Iterator[tuple[Sequence[str], Floats]]:
        """Yield the words and their vectors, about a megabyte at a time."""
        step = rows_per_block(self.dim)
        for start in range(0, len(self.words), step):
            yield self.words[start : start + step], self.vectors[start : start + step]
