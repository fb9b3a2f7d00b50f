"""Building the IVF index, and tuning its nprobe and rescoring depth."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from wordkiln.core.context import Monitor, Progress
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.runtime.sharding import Threads
from wordkiln.training.ivf.kmeans import cluster_rows, store_centroids
from wordkiln.training.ivf.residuals import store_members
from wordkiln.vectors.exact import QUERIES_PER_PASS, ExactSearch, Search
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.ivf import EFFORTS, TUNED_K, ClusteredSearch, Effort
from wordkiln.vectors.matrices import open_matrix

SAMPLE = 1000
# The promise is 0.95. The margin is about three times the sampling error of the measurement.
_TARGET_RECALL = 0.96
# Reading only some clusters may cost this much recall, and estimating their rows the rest.
_PROBING_LOSS = 0.032
_DEPTHS = [round(16 * 2 ** (step / 4)) for step in range(29)]

Index = tuple[dict[str, Array], dict[str, Any]]
"""The arrays to add to the rows' own, and the metrics. With no arrays, searches stay exact."""


def index_words(arrays: Arrays, threads: int, monitor: Monitor) -> Index:
    table, rows = open_matrix("vectors", arrays), np.flatnonzero(arrays["norms"])

    def sums(*signs: int) -> list[Search]:
        shape = min(SAMPLE, len(rows)), len(signs)
        picks = np.random.default_rng(0).choice(rows, shape).tolist()
        totals = (np.array([signs], np.float32) @ unit_rows(table[own]) for own in picks)
        return [Search(unit_rows(v)[0], TUNED_K, own) for v, own in zip(totals, picks, strict=True)]

    samples = {"recall_at_10": sums(1), "analogy_recall_at_10": sums(1, 1, -1)}
    return index_rows(arrays, samples, threads, monitor)


def index_rows(
    arrays: Arrays, samples: Mapping[str, Sequence[Search]], threads: int, monitor: Monitor
) -> Index:
    """Index the arrays of `store_rows`. `samples` are typical searches, by the name of their
    recall: first those at a row, and last those between the rows. One sample may serve for both."""

    def reporter(stage: str) -> Callable[[float], None]:
        return lambda fraction: monitor.report(Progress(stage, fraction))

    exact, rows, mapper = ExactSearch(arrays), np.flatnonzero(arrays["norms"]), Threads(threads)
    if not len(rows):
        return _left_out("every vector is zeros", monitor)
    centres, clusters = cluster_rows(exact.table, rows, mapper, reporter("clustering"))
    stored = store_centroids(centres)
    stored |= store_members(exact.table, rows, centres, clusters, mapper, reporter("encoding"))
    index = ClusteredSearch({**arrays, **stored, EFFORTS: np.zeros((2, 2), np.int64)})

    efforts, recalls = list[Effort](), {}
    for name, searches in samples.items():
        measure = _recall_meter(index, exact, searches, mapper, reporter("measuring recall"))
        effort = _least_effort(measure, index.clusters)
        recall = measure(effort)
        if recall < _TARGET_RECALL:
            if not efforts:
                return _left_out(f"its recall was only {recall:.2f}", monitor)
            effort, recall = Effort(0, 0), 1.0
        efforts.append(effort)
        recalls[name] = recall
    if not index.beats_scanning(efforts[0]):
        monitor.warn(
            f"Exact search is quicker than the approximate index on these {len(rows):,} vectors, "
            "so queries will pass the index over. Leave `index` unset to save its time and space."
        )
    stored[EFFORTS] = np.array([efforts[0], efforts[-1]], np.int64)
    return stored, {"index": {"kind": "approximate", **recalls}}


def _left_out(reason: str, monitor: Monitor) -> Index:
    monitor.warn(f"The approximate index was left out: {reason}.")
    return {}, {"index": {"kind": "exact", "recall_at_10": 1.0}}


def _recall_meter(
    index: ClusteredSearch,
    exact: ExactSearch,
    searches: Sequence[Search],
    mapper: Threads,
    report: Callable[[float], None],
) -> Callable[[Effort], float]:
    """Return a function that measures recall. A hit counts if it ties the last exact one."""
    starts = range(0, len(searches), QUERIES_PER_PASS)
    passes = [searches[start : start + QUERIES_PER_PASS] for start in starts]
    truth = []
    for found in mapper(exact.run, passes):
        truth += [hits.scores for hits in found]
        report(len(truth) / len(searches))

    @cache
    def recall(effort: Effort) -> float:
        scores = []
        for found in mapper(lambda some: index.probe(some, [effort] * len(some)), passes):
            scores += [hits.scores for hits in found]
            report(1.0)
        pairs = zip(scores, truth, strict=True)
        right = sum(score >= best[-1] for ours, best in pairs if best for score in ours)
        return right / wanted if (wanted := sum(map(len, truth))) else 1.0

    return recall


def _least_effort(recall: Callable[[Effort], float], clusters: int) -> Effort:
    """Return the least nprobe that loses little, then the least depth that reaches the target."""
    ladder = sorted({min(round(2 ** (step / 8)), clusters) for step in range(160)})
    deepest = _DEPTHS[-1]
    probes = _first(ladder, lambda probes: recall(Effort(probes, deepest)) >= 1 - _PROBING_LOSS)
    depth = _first(_DEPTHS, lambda depth: recall(Effort(probes, depth)) >= _TARGET_RECALL)
    return Effort(probes, depth)


def _first(rising: Sequence[int], suffices: Callable[[int], bool]) -> int:
    """Return the first value that suffices, or else the last."""
    return rising[bisect_left(rising, True, hi=len(rising) - 1, key=suffices)]
