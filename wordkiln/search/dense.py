"""Searching one model's vectors of an index's documents, across its segments."""

from collections.abc import Sequence

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.simd import LANES
from wordkiln.search.kernels.cosines import add_leaders, leader_cosines, nearest_cosines
from wordkiln.search.models import Directions, Pretrained, WordTable
from wordkiln.search.segments import Segments, View
from wordkiln.vectors.exact import Search
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.row_filter import RowFilter

Query = str | int | Floats
"""A text, the row of a document to find more like, or a vector of length 1."""

Found = tuple[Floats, Ids, Counts]
"""For each query: scores, rows and each row's passage in its segment, best first. Unfilled rows
are -1."""

# A search asks for this many times the rows that its documents would have on average.
_SPARE = 1.2

_Near = tuple[float, int, int]
"""A document's cosine, negated so that the best sorts first; its row; and its nearest vector."""


class Space:
    """Vectors of an index's documents, and the model that gives a query a comparable one."""

    def __init__(self, model: WordTable | Pretrained, segments: Segments) -> None:
        self.model, self.segments, self.dim = model, segments, model.encoder.dim
        self.tables = [each.segment.tables[model.prefix] for each in segments.live]
        self.size = sum(len(table.rows) for table in self.tables)

    def nearness(self, cosines: Array) -> Array:
        """Return cosines on a scale where unrelated texts are at 0."""
        unrelated = self.model.unrelated
        return (cosines - unrelated) / (1 - unrelated) if unrelated else cosines

    def of_documents(self, rows: Sequence[int]) -> Floats:
        """Return the mean of each document's vectors at length 1, or zeros if they all are."""
        blocks = [np.empty((0, self.dim), np.float32)]
        for store, own in self.segments.by_store(rows):
            table = self.tables[self.segments.stores.index(store)]
            firsts, ends = table.bounds[np.add(own, [[0], [1]])]
            starts = np.cumsum(ends - firsts) - (ends - firsts)
            chosen = np.arange((ends - firsts).sum()) + (firsts - starts).repeat(ends - firsts)
            blocks.append(np.add.reduceat(table.rows[chosen], starts))
        return unit_rows(np.concatenate(blocks))

    def directions(self, queries: Sequence[Query], threads: int | None = None) -> Directions:
        found = self.model.encode([q if type(q) is str else "" for q in queries], threads)
        for at, query in enumerate(queries):
            if not isinstance(query, str):
                own = self.of_documents([query])[0] if isinstance(query, int) else query
                found.vectors[at], found.coverage[at] = own, 1
        return found

    def nearest(self, directions: Floats, sizes: Sequence[int], allowed: Array | None) -> Found:
        """Return the `sizes` nearest documents to each direction, by their best vector's cosine."""
        shape = len(directions), max(sizes)
        scores, vectors = np.zeros(shape, np.float32), np.zeros(shape, np.int64)
        rows = np.full(shape, -1, np.int32)
        found: list[list[_Near]] = [[] for _ in sizes]
        for view in self.segments.views:
            self._search(view, directions, sizes, allowed, found)
        for query, own in enumerate(found):
            if best := sorted(own)[: sizes[query]]:
                filled = query, slice(len(best))
                scores[filled], rows[filled], vectors[filled] = zip(*best, strict=True)
        return -scores, rows, self.passages_of(rows, vectors)

    def _search(
        self,
        view: View,
        directions: Floats,
        sizes: Sequence[int],
        allowed: Array | None,
        found: list[list[_Near]],
    ) -> None:
        """Add a segment's nearest documents to `found`.

        Deleted ones are dropped afterwards, since a filter would bypass the approximate index.
        """
        table, live = self.tables[view.number], self.segments.live[view.number]
        owners, first, within, alive = table.owners.data, view.first, None, None
        if allowed is not None:
            within = RowFilter.of_mask(allowed[first : view.end].take(table.owners))
        elif view.alive is not None:
            alive = view.alive.data
        # The best vectors may belong to a few documents, and the search must then go deeper.
        waiting = list(range(len(directions) if live.documents else 0))
        depth = _SPARE * len(table.rows) / max(live.documents, 1)
        while waiting:
            searches = [
                Search(directions[q], int(sizes[q] * depth), within=within) for q in waiting
            ]
            answers = zip(waiting, searches, table.index.run(searches), strict=True)
            waiting, depth = [], 4 * depth
            for query, search, hits in answers:
                best: dict[int, _Near] = {}
                for vector, score in zip(*hits, strict=True):
                    if (row := owners[vector]) not in best and (alive is None or alive[row]):
                        best[row] = -score, first + row, vector
                if len(best) < sizes[query] and len(hits.rows) == search.k:
                    waiting.append(query)
                else:
                    found[query] += best.values()

    def passages_of(self, rows: Ids, vectors: Counts) -> Counts:
        """Return the passages that some documents' vectors are of."""
        if isinstance(self.model, WordTable):
            return vectors
        passages = np.zeros_like(vectors)
        for view, table in zip(self.segments.views, self.tables, strict=True):
            own = (rows >= view.first) & (rows < view.end)
            passages[own] = table.starts.searchsorted(vectors[own], "right") - 1
        return passages

    def cosines(self, directions: Floats, rows: Ids) -> tuple[Array, Counts]:
        """Return each document's highest cosine with its query, and the vector that has it."""
        found = np.zeros(rows.shape), np.zeros(rows.shape, np.int64)
        for first, table in zip(self.segments.firsts, self.tables, strict=True):
            nearest_cosines(table.vectors, table.bounds, first, directions, rows, *found)
        return found

    def feedback(self, scores: Array, rows: Ids, vectors: Counts) -> Array:
        """Return the mean cosine of each candidate with the others, by a softmax of scores."""
        leaders, cosines = np.zeros((len(rows), self.dim + LANES), np.float32), np.zeros(rows.shape)
        own = [*zip(self.tables, self.segments.views, strict=True)]
        for table, view in own:
            add_leaders(table.vectors, view.first, view.end, rows, vectors, scores, leaders)
        for table, view in own:
            leader_cosines(table.vectors, view.first, view.end, rows, vectors, leaders, cosines)
        return cosines
