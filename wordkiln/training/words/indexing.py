"""Building the approximate index, and finding how broadly it must be searched."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.arrays import Array, Arrays, Counts
from wordkiln.training.context import Monitor, Progress
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.graph import NARROWEST, beats_scanning, new_index, propose
from wordkiln.vectors.row_filter import RowFilter
from wordkiln.vectors.search import ExactSearch, Search

# The promise is 0.95. The margin is about four times the sampling error of the measurement.
_TARGET_RECALL = 0.96
_SAMPLE = 1000
_BREADTHS = [round(NARROWEST * 2 ** (step / 2)) for step in range(15)]
_BLOCK = 1024


def build_graph(
    arrays: Arrays, threads: int, monitor: Monitor
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The graph's arrays and metrics. With no arrays, searches stay exact."""
    size, rows = len(arrays["norms"]), np.flatnonzero(arrays["norms"])
    exact = ExactSearch(arrays)
    index = new_index(exact.table.shape[1])
    for start in range(0, len(rows), _BLOCK):
        monitor.report(Progress("indexing", start / len(rows)))
        block = rows[start : start + _BLOCK]
        index.add(block, unit_rows(exact.table[block]), threads=threads)

    breadth, recall = _narrowest(index, exact, _sample(exact, rows, [1]), monitor)
    if recall < _TARGET_RECALL:
        monitor.warn(f"The approximate index was left out: its recall was only {recall:.2f}.")
        return {}, {"index": {"kind": "exact", "recall_at_10": 1.0, "graph_recall_at_10": recall}}
    if not beats_scanning(breadth, size):
        monitor.warn(
            f"Exact search is quicker than the approximate index on these {size:,} vectors, so "
            "queries will pass the index over. Leave `index` unset to save its time and space."
        )
    wider, analogy_recall = _narrowest(index, exact, _sample(exact, rows, [1, 1, -1]), monitor)
    if analogy_recall < _TARGET_RECALL:
        wider, analogy_recall = size, 1.0  # The scan always beats that breadth.
    stored: dict[str, Array] = {
        "graph": np.frombuffer(index.save(), np.uint8),
        "graph_breadth": np.array([breadth, wider], np.int64),
    }
    recalls = {"recall_at_10": recall, "analogy_recall_at_10": analogy_recall}
    return stored, {"index": {"kind": "approximate", **recalls}}


def _sample(exact: ExactSearch, rows: Counts, signs: list[int]) -> list[Search]:
    """Searches for sums of random words, with these signs."""
    shape = min(_SAMPLE, len(rows)), len(signs)
    picks = np.random.default_rng(0).choice(rows, shape).tolist()
    sums = (np.array([signs], np.float32) @ unit_rows(exact.table[own]) for own in picks)
    return [Search(unit_rows(total)[0], 10, own) for total, own in zip(sums, picks, strict=True)]


def _narrowest(
    index: Any, exact: ExactSearch, searches: Sequence[Search], monitor: Monitor
) -> tuple[int, float]:
    """The first breadth that reaches the target, or else the last, and its recall@10."""
    truth = [set(hits.rows) for hits in exact.run(searches)]
    total = sum(map(len, truth))
    for breadth in _BREADTHS:
        missed = 0
        for done, (search, best) in enumerate(zip(searches, truth, strict=True)):
            monitor.report(Progress("measuring recall", done / len(searches)))
            within = RowFilter.of_rows(propose(index, search.direction, breadth), len(exact.table))
            [hits] = exact.run([replace(search, within=within)])
            missed += len(best.difference(hits.rows))
        recall = 1 - missed / max(total, 1)
        if recall >= _TARGET_RECALL:
            break
    return breadth, recall
