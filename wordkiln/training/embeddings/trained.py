"""The result of a dense algorithm, before it is aligned, scored and indexed."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from wordkiln.jit.arrays import Array, Arrays, Floats
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.embeddings import store_dense
from wordkiln.vectors.matrices import Storage, store_matrix
from wordkiln.vectors.pooling import DEFAULT_POOLING
from wordkiln.vectors.results import Pooling
from wordkiln.vectors.subwords import Subwords


@dataclass(frozen=True)
class Trained:
    vocabulary: Vocabulary
    vectors: Floats
    """One row for each word, as it is served."""
    pipeline: TextPipeline
    subwords: Subwords | None = None
    rotated: Arrays = field(default_factory=dict)
    """More arrays to store whose last axis lies in the vectors' space, so aligning rotates them."""
    unrotated: Arrays = field(default_factory=dict)
    """More arrays to store that aligning leaves alone."""
    metrics: dict[str, Any] = field(default_factory=dict)
    pooling: Pooling = DEFAULT_POOLING
    """The version's default pooling."""
    order_axes: bool = False
    """Whether the axes are to be ordered by variance, so that text vectors can be shortened."""

    def arrays(self, storage: Storage) -> dict[str, Array]:
        """Return the version's stored form, without an approximate index."""
        arrays = store_dense(self.vocabulary, self.vectors, self.pipeline, self.subwords, storage)
        arrays |= {**self.rotated, **self.unrotated}
        if storage == "int8" and "output_weights" in arrays:
            arrays |= store_matrix("output_weights", arrays.pop("output_weights"), "int8")
        return arrays

    def rotate(self, rotation: Floats) -> Self:
        """Return a copy with everything in the vectors' space rotated, which keeps all products."""
        if subwords := self.subwords:
            subwords = replace(
                subwords,
                bucket_rows=subwords.bucket_rows @ rotation,
                word_rows=subwords.word_rows @ rotation,
            )
        rotated = {name: array @ rotation for name, array in self.rotated.items()}
        return replace(self, vectors=self.vectors @ rotation, subwords=subwords, rotated=rotated)
