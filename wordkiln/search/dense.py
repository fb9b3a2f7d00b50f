"""An index's vectors: a copy of its encoder, and a vector for each passage."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Counts, Floats, Ids, read_only
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.fusion import Vectors
from wordkiln.vectors.copies import open_copy, under
from wordkiln.vectors.exact import Hits, Search
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.ivf import open_search
from wordkiln.vectors.matrices import kernel_parts
from wordkiln.vectors.row_filter import RowFilter

MODEL_PREFIX, PASSAGE_PREFIX = "model_", "passage_"

# A search asks for this many times the passages that its documents would have on average.
_SPARE = 1.2

Found = tuple[Floats, Ids, Counts]
"""For each query: scores, rows and each row's passage, best first. Unfilled rows are -1."""


class PassageVectors:
    def __init__(self, arrays: Arrays, store: DocumentStore) -> None:
        own = under(arrays, PASSAGE_PREFIX)
        self.encoder = open_copy(arrays, MODEL_PREFIX)
        self.index, self._store = open_search(own), store
        self.table = self.index.table
        self.parts: Vectors = kernel_parts(self.table), read_only(own["norms"])

    @cached_property
    def _owners(self) -> Ids:
        """The document of each passage."""
        rows = np.arange(len(self._store), dtype=np.int32)
        return rows.repeat(np.diff(self._store.passages))

    def of_documents(self, first: int, last: int) -> Floats:
        """Return the mean of each document's passages, at length 1; zeros if it has no known
        word."""
        passages = self._store.passages[first : last + 1]
        rows = self.table[passages[0] : passages[-1]]
        return unit_rows(np.add.reduceat(rows, passages[:-1] - passages[0]))

    def nearest(self, directions: Floats, sizes: Sequence[int], allowed: Array | None) -> Found:
        """Return the `sizes` nearest documents to each direction, by their best passage's
        cosine."""
        store, shape = self._store, (len(directions), max(sizes))
        scores, shown = np.zeros(shape, np.float32), np.zeros(shape, np.int64)
        rows = np.full(shape, -1, np.int32)
        within = None if allowed is None else RowFilter.of_mask(allowed.take(self._owners))
        # The best passages may belong to a few documents, and the search must then go deeper.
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
        return scores, rows, shown

    def _first_of_each_document(self, hits: Hits) -> list[tuple[int, int, float]]:
        owners, firsts = self._owners.data, dict[int, tuple[int, int, float]]()
        for passage, score in zip(*hits, strict=True):
            firsts.setdefault(owners[passage], (owners[passage], passage, score))
        return list(firsts.values())
