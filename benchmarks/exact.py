"""Exact neighbours in process, against Faiss's flat index and against the machine's limits.

The vectors are those of `serving`, and the queries are real words. Wordkiln's public API takes
words, and returns words and scores. Faiss's `IndexFlatIP` is given unit vectors and returns row
numbers. It runs on one thread and on two, and the faster counts; its BLAS is told which CPU it has,
and is used for the batch, neither of which is its default. Each time is the median of many calls,
and the answers are compared in the same run.

The limits are one core's, for the scan alone: a single query is memory-bound, and a batch is
compute-bound.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any

import wordkiln
from benchmarks.faiss_peer import faiss
from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.internals import embeddings_of
from benchmarks.large_model import large_model, write_arrays
from benchmarks.search_limit import Limit, measure_limit
from wordkiln.jit.arrays import Floats
from wordkiln.model import Model
from wordkiln.vectors.geometry import unit_rows
from wordkiln.words.nearest import plan_neighbors

_K = 10
_FIRST_ROW = 1000


def run(bench: Bench) -> Iterator[Figure]:
    words, vectors = large_model(bench)
    imported = wordkiln.load(write_arrays(bench.scratch / "large.npz", words, vectors))
    model = wordkiln.load(imported.save(bench.scratch / "large"))
    units, flat = unit_rows(vectors), faiss.IndexFlatIP(model.dim)
    flat.add(units)
    for count, calls in [(1, 100), (256, 5)]:
        yield _against_flat(model, flat, words, units, _batches(count, calls), bench.threads)
    yield from _share_of_limit(model, words)


def _batches(count: int, calls: int) -> list[slice]:
    starts = range(_FIRST_ROW, _FIRST_ROW + count * calls, count)
    return [slice(start, start + count) for start in starts]


def _seconds(call: Callable[[Any], object], arguments: Sequence[Any]) -> float:
    return median(timed(partial(call, argument))[0] for argument in arguments)


def _against_flat(
    model: Model, flat: Any, words: list[str], units: Floats, batches: list[slice], threads: int
) -> Figure:
    def our_answers(batch: slice) -> list[set[str]]:
        return [{word for word, _ in found or ()} for found in model.neighbors_batch(words[batch])]

    def their_answers(batch: slice) -> list[set[str]]:
        _, rows = flat.search(units[batch], _K + 1)  # The first is the word itself.
        return [{words[row] for row in found[1:]} for found in rows]

    def ours() -> float:
        return 1000 * _seconds(model.neighbors_batch, [words[batch] for batch in batches])

    def theirs(threads: int) -> float:
        faiss.omp_set_num_threads(threads)
        return 1000 * _seconds(lambda batch: flat.search(units[batch], _K + 1), batches)

    same = [
        a == b
        for batch in batches
        for a, b in zip(our_answers(batch), their_answers(batch), strict=True)
    ]
    our_times, *modes = alternating(ours, partial(theirs, 1), partial(theirs, threads))
    count = len(words[batches[0]])
    work = f"Exact neighbours in process, {count} {'query' if count == 1 else 'queries'}"
    note = (
        f"the same top 10 in {sum(same):,} of {len(same):,}; Faiss takes "
        f"{median(modes[0]):.1f} ms on one thread and {median(modes[1]):.1f} ms on {threads}"
    )
    return Figure.of(work, "Faiss flat", our_times, min(modes, key=median), "ms", note=note)


def _share_of_limit(model: Model, words: list[str]) -> Iterator[Figure]:
    scanned = sum(
        a.nbytes for name, a in model._version.arrays.items() if name.startswith("search")
    )

    def seconds(count: int) -> float:
        embeddings = embeddings_of(model)
        plans = [plan_neighbors(embeddings, words[some], _K) for some in _batches(count, 30)]
        return _seconds(embeddings.search, plans)

    def reached() -> Limit:
        return Limit(scanned / seconds(1), 16 * len(words) * model.dim / seconds(16))

    turns = alternating(reached, lambda: measure_limit(scanned))
    (lone, shared), (most_bytes, most_products) = (zip(*side, strict=True) for side in turns)
    for work, peer, rates, most, unit in [
        ("1 query", "memory bandwidth", lone, most_bytes, "GB/s"),
        ("16 queries", "8-bit multiply-adds", shared, most_products, "billion/s"),
    ]:
        ours, theirs = ([rate / 1e9 for rate in side] for side in (rates, most))
        yield Figure.of(f"Scan, {work}", f"one core's {peer}", ours, theirs, unit, True)
