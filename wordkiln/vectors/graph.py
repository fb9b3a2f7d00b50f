"""The optional approximate index: a USearch graph proposes rows, and exact scores rank them."""

import threading
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.arrays import Array, Arrays, Counts, Floats
from wordkiln.vectors.search import ExactSearch, Search

# The promise is 0.95; the margin covers the sampling error of the measurement.
_TARGET_RECALL = 0.97
_SAMPLE = 500
_BREADTHS = (32, 64, 128, 256, 512, 1024, 2048, 4096)
_BLOCK = 1 << 14


class Graph:
    def __init__(self, arrays: Arrays) -> None:
        self._stored = arrays["graph"]  # the index is a view of these bytes
        self._breadth = int(arrays["graph_breadth"][0])
        self._index = _new_index(arrays["vectors"].shape[1])
        self._index.view(self._stored.data)
        self._lock = threading.Lock()

    def narrow(self, search: Search) -> Search:
        """The same search among the rows that the graph proposes, if the graph can help it."""
        restricted = search.within is not None or search.limit is not None
        if search.exact or restricted or search.positives is not None:
            return search
        with self._lock:
            wanted = self._breadth + search.k + len(search.skipped)
            return replace(search, within=_propose(self._index, search.direction, wanted))


def build_graph(arrays: Arrays, threads: int) -> tuple[dict[str, Array], dict[str, Any]]:
    """Index the rows, and find the narrowest search that reaches the target recall@10.

    If none does, the vectors have too little structure for a graph: it is not kept, and searches
    stay exact.
    """
    vectors, norms = arrays["vectors"], arrays["norms"]
    rows = np.flatnonzero(norms)
    index = _new_index(vectors.shape[1])
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        index.add(block, vectors[block] / norms[block, None], threads=threads)

    exact = ExactSearch(arrays)
    sample = np.random.default_rng(0).choice(rows, min(_SAMPLE, len(rows)), replace=False)
    searches = [Search(vectors[row] / norms[row], 10, [row]) for row in sample.tolist()]
    truth = [set(hits.rows) for hits in exact.run(searches)]
    for breadth in _BREADTHS:
        narrowed = [replace(s, within=_propose(index, s.direction, breadth)) for s in searches]
        answers = exact.run(narrowed)
        found = sum(len(best & set(hits.rows)) for best, hits in zip(truth, answers, strict=True))
        recall = found / max(1, sum(map(len, truth)))
        if recall >= _TARGET_RECALL:
            stored: dict[str, Array] = {
                "graph": np.frombuffer(index.save(), np.uint8),
                "graph_breadth": np.array([breadth], np.int64),
            }
            return stored, {"index": {"kind": "approximate", "recall_at_10": recall}}
    return {}, {"index": {"kind": "exact", "recall_at_10": 1.0, "graph_recall_at_10": recall}}


def _new_index(dim: int) -> Any:
    from usearch.index import Index  # slow to import, and most versions have no graph

    return Index(ndim=dim, metric="cos", dtype="i8", expansion_search=_BREADTHS[0])


def _propose(index: Any, direction: Floats, count: int) -> Counts:
    return np.sort(index.search(direction, count, threads=1).keys.astype(np.int64))
