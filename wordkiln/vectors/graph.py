"""The optional approximate index: a USearch graph proposes rows, and exact scores rank them."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.arrays import Arrays, Counts, Floats
from wordkiln.vectors.matrices import open_matrix
from wordkiln.vectors.row_filter import RowFilter
from wordkiln.vectors.search import Search

NARROWEST = 32
# Each row that the graph proposes takes about as long as the exact scan does for this many.
_ROWS_PER_PROPOSAL = 1000
# Up to this many searches share an exact pass for the price of one.
_FREE_RIDERS = 6


class Graph:
    """A search's breadth is how many rows it asks the graph for. A point between the words, such as
    an analogy's, needs more than a word does for the same recall."""

    def __init__(self, arrays: Arrays) -> None:
        self._vectors, self._norms = open_matrix("vectors", arrays), arrays["norms"]
        self._stored = arrays["graph"]  # the index is a view of these bytes
        # An older version stores one breadth, which serves for both.
        self._at_words, self._between_words = arrays["graph_breadth"][[0, -1]].tolist()
        self._index = new_index(self._vectors.shape[1])
        self._index.view(self._stored.data)
        self._lock = threading.Lock()

    def narrow(self, searches: Sequence[Search]) -> list[Search]:
        """The same searches, among the rows that the graph proposes wherever that is quicker."""
        return [self._narrow(search, len(searches)) for search in searches]

    def _narrow(self, search: Search, waiting: int) -> Search:
        restricted = search.within is not None or search.limit is not None
        if search.exact or restricted or search.positives is not None:
            return search
        breadth = self._at_words if self._is_at_a_word(search) else self._between_words
        wanted = breadth + search.k + len(search.own) + len(search.excluded)
        if not beats_scanning(wanted, len(self._norms), waiting):
            return search
        with self._lock:
            rows = propose(self._index, search.direction, wanted)
        return replace(search, within=RowFilter.of_rows(rows, len(self._norms)))

    def _is_at_a_word(self, search: Search) -> bool:
        return any(
            self._vectors[row] @ search.direction > 0.999 * self._norms[row] for row in search.own
        )


def beats_scanning(breadth: int, rows: int, waiting: int = 1) -> bool:
    """Whether the graph is quicker than one search's share of an exact pass."""
    return breadth * _ROWS_PER_PROPOSAL < rows / min(waiting, _FREE_RIDERS)


def new_index(dim: int) -> Any:
    from usearch.index import Index  # slow to import, and most versions have no graph

    return Index(ndim=dim, metric="cos", dtype="i8", expansion_search=NARROWEST)


def propose(index: Any, direction: Floats, count: int) -> Counts:
    return np.asarray(index.search(direction, count, threads=1).keys, np.int64)
