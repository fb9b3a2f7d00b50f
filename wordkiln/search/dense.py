"""An index's vectors: those of its word table, and those of its pretrained encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordkiln.encoders.copies import held_encoder
from wordkiln.jit.arrays import Array, Arrays, Counts, Floats, Ids, read_only
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.signals import Vectors
from wordkiln.vectors.copies import open_copy, under
from wordkiln.vectors.exact import Hits, Search
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.ivf import open_search
from wordkiln.vectors.matrices import kernel_parts
from wordkiln.vectors.row_filter import RowFilter

MODEL_PREFIX, PASSAGE_PREFIX = "model_", "passage_"
PART_PREFIX, PART_STARTS, PASSAGE_KEYS = "part_", "part_starts", "part_keys"
KEY_BYTES = 16

Query = str | int | Floats
"""A text, the row of a document to find more like, or a vector of length 1."""

# A search asks for this many times the rows that its documents would have on average.
_SPARE = 1.2

_SUBJECTS = [
    *("How long should bread dough rise?", "The striker scored twice in the second half."),
    *("symptoms of iron deficiency", "The compiler reported a missing header file."),
    *("Can I cancel my hotel booking?", "Glaciers carved these valleys long ago."),
]

Found = tuple[Floats, Ids, Counts]
"""For each query: scores, rows and each row's passage, best first. Unfilled rows are -1."""


class Directions(NamedTuple):
    """A unit vector for each query, or zeros for a text with no known token."""

    vectors: Floats
    coverage: Array
    """The share of each query's subword tokens that a pretrained encoder knows, or else 1."""


class Space(ABC):
    """Vectors of an index's documents, and the model that gives a query a comparable one."""

    starts: Counts
    """Passage p has the table's rows from `starts[p]` up to `starts[p + 1]`."""

    def __init__(self, own: Arrays, store: DocumentStore, bounds: Counts) -> None:
        self.index, self._store = open_search(own), store
        self.table, self.dim = self.index.table, self.index.table.shape[1]
        self.vectors: Vectors = kernel_parts(self.table), read_only(own["norms"])
        self.bounds = bounds
        """Document d has the table's rows from `bounds[d]` up to `bounds[d + 1]`."""

    @abstractmethod
    def _encode(self, texts: list[str], threads: int | None) -> Directions: ...

    @abstractmethod
    def passages_of(self, rows: Counts) -> Counts: ...

    def nearness(self, cosines: Array) -> Array:
        """Return cosines on a scale where unrelated texts are at 0."""
        return cosines

    @cached_property
    def _owners(self) -> Ids:
        """The document of each row."""
        return np.arange(len(self._store), dtype=np.int32).repeat(np.diff(self.bounds))

    def of_documents(self, first: int, last: int) -> Floats:
        """Return the mean of each document's rows at length 1, or zeros if they are all zeros."""
        bounds = self.bounds[first : last + 1]
        rows = self.table[bounds[0] : bounds[-1]]
        return unit_rows(np.add.reduceat(rows, bounds[:-1] - bounds[0]))

    def directions(self, queries: Sequence[Query], threads: int | None = None) -> Directions:
        found = self._encode([query if type(query) is str else "" for query in queries], threads)
        for at, query in enumerate(queries):
            if not isinstance(query, str):
                own = self.of_documents(query, query + 1)[0] if isinstance(query, int) else query
                found.vectors[at], found.coverage[at] = own, 1
        return found

    def nearest(self, directions: Floats, sizes: Sequence[int], allowed: Array | None) -> Found:
        """Return the `sizes` nearest documents to each direction, by their best row's cosine."""
        store, shape = self._store, (len(directions), max(sizes))
        scores, shown = np.zeros(shape, np.float32), np.zeros(shape, np.int64)
        rows = np.full(shape, -1, np.int32)
        within = None if allowed is None else RowFilter.of_mask(allowed.take(self._owners))
        # The best rows may belong to a few documents, and the search must then go deeper.
        waiting, depth = list(range(len(directions))), _SPARE * len(self.table) / len(store)
        while waiting:
            searches = [
                Search(directions[q], int(sizes[q] * depth), within=within) for q in waiting
            ]
            answers = zip(waiting, searches, self.index.run(searches), strict=True)
            waiting, depth = [], 4 * depth
            for query, search, hits in answers:
                best = self._first_of_each_document(hits)[: sizes[query]]
                if len(best) < sizes[query] and len(hits.rows) == search.k:
                    waiting.append(query)
                elif best:
                    filled = query, slice(len(best))
                    rows[filled], shown[filled], scores[filled] = zip(*best, strict=True)
        return scores, rows, self.passages_of(shown)

    def _first_of_each_document(self, hits: Hits) -> list[tuple[int, int, float]]:
        owners, firsts = self._owners.data, dict[int, tuple[int, int, float]]()
        for row, score in zip(*hits, strict=True):
            firsts.setdefault(owners[row], (owners[row], row, score))
        return list(firsts.values())


class PassageVectors(Space):
    """A row for each passage, from the word table that `params.vectors` learned or named."""

    def __init__(self, arrays: Arrays, store: DocumentStore) -> None:
        super().__init__(under(arrays, PASSAGE_PREFIX), store, store.passages)
        self.encoder = open_copy(arrays, MODEL_PREFIX)

    @cached_property
    def starts(self) -> Counts:  # type: ignore[override]
        return read_only(np.arange(len(self.table) + 1))

    def _encode(self, texts: list[str], threads: int | None) -> Directions:
        return Directions(self.encoder.encode(texts, "query").vectors, np.ones(len(texts)))

    def passages_of(self, rows: Counts) -> Counts:
        return rows


class PartVectors(Space):
    """A row for each part of a passage, from the pretrained encoder of `params.encoder`.

    A passage is one part, unless it has more subword tokens than the encoder reads.
    """

    def __init__(self, arrays: Arrays, store: DocumentStore) -> None:
        self.starts = read_only(arrays[PART_STARTS])
        self.keys = arrays[PASSAGE_KEYS]
        """The hash of each passage's text, by which an update finds the rows that it can reuse."""
        super().__init__(under(arrays, PART_PREFIX), store, read_only(self.starts[store.passages]))
        encoder = held_encoder(arrays)
        assert encoder
        self.encoder, self._prompt_tokens = encoder, int(encoder.plan([""], "query").tokens[0])

    def _encode(self, texts: list[str], threads: int | None) -> Directions:
        vectors, coverage = np.zeros((len(texts), self.dim), np.float32), np.zeros(len(texts))
        if places := [at for at, text in enumerate(texts) if text.strip()]:
            encoded = self.encoder.encode([texts[at] for at in places], "query", threads)
            own_tokens = np.maximum(encoded.tokens - self._prompt_tokens, 1)
            coverage[places] = np.maximum(1 - (encoded.tokens - encoded.known) / own_tokens, 0)
            vectors[places] = unit_rows(encoded.vectors)
            vectors[coverage == 0] = 0
        return Directions(vectors, coverage)

    def passages_of(self, rows: Counts) -> Counts:
        return self.starts.searchsorted(rows, "right") - 1

    def nearness(self, cosines: Array) -> Array:
        return (cosines - self._unrelated) / (1 - self._unrelated)

    @cached_property
    def _unrelated(self) -> float:
        """The cosine of texts on different subjects, which is 0 for MiniLM and 0.7 for E5."""
        queries = self.encoder.unit_vectors(_SUBJECTS[::2], "query")
        cosines = queries @ self.encoder.unit_vectors(_SUBJECTS[1::2], "document").T
        return float(np.clip(cosines.mean(), 0, 0.95))
