"""Dense vectors in memory: from a word or a text to its vector, whoever trained them."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, cast

import numpy as np

from wordkiln.arrays import Array, Arrays, Floats
from wordkiln.artifacts.folder import StoredVersion
from wordkiln.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.graph import Graph
from wordkiln.vectors.pooling import DEFAULT_POOLING, pooling_weights
from wordkiln.vectors.results import Pooling, Source, TextVector
from wordkiln.vectors.search import ExactSearch, Hits, Search, search_arrays
from wordkiln.vectors.subwords import Subwords
from wordkiln.vectors.vocabulary import Vocabulary


class Entry(NamedTuple):
    """What a word was found as. `row` is None if the vector was made from subwords."""

    key: str
    row: int | None
    vector: Floats

    @property
    def source(self) -> Source:
        return "subwords" if self.row is None else "vocabulary"


class Embeddings:
    def __init__(
        self,
        pipeline: TextPipeline,
        arrays: Arrays,
        *,
        pooling: Pooling = DEFAULT_POOLING,
        imported: bool = False,
    ) -> None:
        self.pipeline = pipeline
        self.pooling = pooling
        self.on_lookup: Callable[[Source], None] = lambda source: None
        """Is told where each word's vector came from."""
        self._imported = imported
        self.vocabulary = Vocabulary.from_arrays(arrays)
        self.vectors: Floats = arrays["vectors"]
        self.norms: Floats = arrays["norms"]
        self.subwords = Subwords.from_arrays(arrays)
        self._exact = ExactSearch(arrays)
        self._graph = Graph(arrays) if "graph" in arrays else None

    @classmethod
    def from_arrays(cls, text: TextSpec, arrays: Arrays) -> Self:
        return cls(TextPipeline.from_arrays(text, arrays), arrays)

    @classmethod
    def from_version(cls, version: StoredVersion) -> Self:
        manifest = version.manifest
        text = TextSpec.model_validate(manifest.spec["text"])
        return cls(
            TextPipeline.from_arrays(text, version.arrays),
            version.arrays,
            pooling=cast(Pooling, manifest.pooling or DEFAULT_POOLING),
            imported=manifest.algorithm == "import",
        )

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    def row(self, word: str) -> int | None:
        """The row of a word as written, or else as the version's text pipeline would write it."""
        row = self.vocabulary.index(word)
        if row is not None:
            return row
        rows = map(self.vocabulary.index, self.pipeline.spellings(word))
        return next((row for row in rows if row is not None), None)

    def find(self, word: str) -> Entry | None:
        """A word's vector, from the vocabulary or else from subwords."""
        row = self.row(word)
        if row is None:
            entry = self._from_subwords(word)
        else:
            entry = Entry(self.vocabulary.word(row), row, self.vectors[row])
        self.on_lookup(entry.source if entry else "missing")
        return entry

    def embed(self, text: str, pooling: Pooling | None = None) -> TextVector:
        """The weighted mean of the vectors of a text's tokens."""
        tokens = self.pipeline.tokenize(text)
        repeats = Counter(tokens)
        found = [(entry, n) for token, n in repeats.items() if (entry := self.find(token))]
        if not found:
            return TextVector(np.zeros(self.dim, np.float32), len(tokens), 0)
        rows = np.array([-1 if entry.row is None else entry.row for entry, _ in found])
        counts = [n for _, n in found]
        weights = pooling_weights(self.vocabulary, rows, pooling or self.pooling) * counts
        vector = weights / weights.sum() @ np.array([entry.vector for entry, _ in found])
        return TextVector(vector.astype(np.float32), len(tokens), sum(counts))

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        if self._graph is not None:
            searches = self._graph.narrow(searches)
        return self._exact.run(searches)

    def _from_subwords(self, word: str) -> Entry | None:
        if self.subwords is None or not word.strip():
            return None
        # Imported n-grams were cut from text that our pipeline never saw.
        key = word if self._imported else self.pipeline.fold(word)
        vector = self.subwords.vector(key)
        return None if vector is None else Entry(key, None, vector)


def store_dense(
    vocabulary: Vocabulary, vectors: Floats, pipeline: TextPipeline, subwords: Subwords | None
) -> dict[str, Array]:
    """Every array that queries need, so that loading computes nothing."""
    return {
        "vectors": np.ascontiguousarray(vectors, np.float32),
        **search_arrays(vectors),
        **vocabulary.arrays(),
        **pipeline.arrays(),
        **(subwords.arrays() if subwords else {}),
    }
