"""An index's vectors: a copy of a words model, and a vector for each passage."""

from collections.abc import Sequence

import numpy as np

from wordkiln.arrays import Array, Arrays, Counts, Floats, Ids
from wordkiln.native.fusion import Vectors
from wordkiln.search.documents import DocumentStore
from wordkiln.vectors.copies import open_copy, under
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.matrices import kernel_parts, read_only
from wordkiln.vectors.row_filter import RowFilter
from wordkiln.vectors.search import ExactSearch, Search

MODEL_PREFIX, PASSAGE_PREFIX = "model_", "passage_"

Found = tuple[Floats, Ids, Counts]
"""For each query: scores, rows and each row's passage, best first. Unfilled rows are -1."""


class PassageVectors:
    def __init__(self, arrays: Arrays, store: DocumentStore) -> None:
        own = under(arrays, PASSAGE_PREFIX)
        self.embeddings = open_copy(arrays, MODEL_PREFIX)
        self._search, self._store = ExactSearch(own), store
        self.table = self._search.table
        self.parts: Vectors = kernel_parts(self.table), read_only(own["norms"])

    def of_documents(self, first: int, last: int) -> Floats:
        """The mean of each document's passages, at length 1; zeros if it has no known word."""
        passages = self._store.passages[first : last + 1]
        rows = self.table[passages[0] : passages[-1]]
        return unit_rows(np.add.reduceat(rows, passages[:-1] - passages[0]))

    def nearest(self, directions: Floats, sizes: Sequence[int], allowed: Array | None) -> Found:
        """For each direction, that many documents, by the cosine of their nearest passages."""
        store, shape = self._store, (len(directions), max(sizes))
        scores, shown = np.zeros(shape, np.float32), np.zeros(shape, np.int64)
        rows = np.full(shape, -1, np.int32)
        if allowed is not None and len(self.table) > len(store):
            allowed = np.repeat(allowed, np.diff(store.passages))
        within = None if allowed is None else RowFilter.of_mask(allowed)
        # The best passages may belong to a few documents, and the search must then go deeper.
        waiting, depth = list(range(len(directions))), len(self.table) / len(store)
        depth = 1 if depth == 1 else 1.25 * depth
        while waiting:
            searches = [
                Search(directions[q], int(sizes[q] * depth), within=within) for q in waiting
            ]
            short = []
            for query, hits in zip(waiting, self._search.run(searches), strict=True):
                owners = store.owners(hits.rows).tolist()
                firsts: dict[int, int] = {}
                for at, row in enumerate(owners):
                    firsts.setdefault(row, at)
                best = [*firsts.values()][: sizes[query]]
                if len(best) < sizes[query] and len(hits.rows) == int(sizes[query] * depth):
                    short.append(query)
                rows[query, : len(best)] = [owners[at] for at in best]
                scores[query, : len(best)] = [hits.scores[at] for at in best]
                shown[query, : len(best)] = [hits.rows[at] for at in best]
            waiting, depth = short, 4 * depth
        return scores, rows, shown
