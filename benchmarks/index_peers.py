"""Faiss's IVF fast-scan and USearch, each at its quickest settings that reach a given recall."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from usearch.index import Index

from benchmarks.faiss_peer import faiss
from benchmarks.harness import timed
from wordkiln.jit.arrays import Array, Floats

WANTED = 11
"""Ten neighbours, and the word itself."""

Finder = Callable[[Floats], tuple[Array, Array]]
"""From unit queries to their scores and rows."""
Suffices = Callable[[Finder], bool]

_CLUSTERS_PER_ROOT = 3
_REFINED = (2, 4, 8, 16, 32)
_LADDER = sorted({round(2 ** (step / 8)) for step in range(16, 81)})


class Setting(NamedTuple):
    peer: str
    description: str
    build_seconds: float
    find: Finder


def fast_scans(units: Floats, threads: int, suffices: Suffices) -> Iterator[Setting]:
    size, dim = units.shape
    clusters = 2 ** round(np.log2(_CLUSTERS_PER_ROOT * size**0.5))
    faiss.omp_set_num_threads(threads)
    means = faiss.Kmeans(dim, clusters, niter=10, max_points_per_centroid=64, spherical=True)
    clustering, _ = timed(lambda: means.train(units))
    flat = faiss.IndexFlatL2(dim)
    flat.add(units)

    def build(name: str) -> Any:
        index = faiss.index_factory(dim, name)
        index.quantizer.add(means.centroids)
        index.train(units[:: max(size // 30_000, 1)])
        index.add(units)
        return index

    def finder(index: Any, factor: int, probes: int) -> Finder:
        refined = faiss.IndexRefine(index, flat)
        refined.k_factor = factor

        def find(queries: Floats) -> tuple[Array, Array]:
            index.nprobe = probes
            faiss.omp_set_num_threads(threads if len(queries) > 1 else 1)
            return refined.search(queries, WANTED)  # type: ignore[no-any-return]

        return find

    for name in (f"IVF{clusters},PQ{parts}x4fs" for parts in (dim // 2, dim)):
        adding, index = timed(partial(build, name))
        for factor in _REFINED:
            for probes, find in _least(partial(finder, index, factor), suffices):
                description = f"{name},RFlat, nprobe {probes}, k_factor {factor}"
                yield Setting("Faiss IVF fast-scan", description, clustering + adding, find)


def graphs(units: Floats, threads: int, suffices: Suffices) -> Iterator[Setting]:
    index = Index(ndim=units.shape[1], metric="ip", dtype="f16")
    seconds, _ = timed(lambda: index.add(np.arange(len(units)), units, threads=threads))

    def finder(breadth: int) -> Finder:
        def find(queries: Floats) -> tuple[Array, Array]:
            index.expansion_search = breadth
            found = index.search(queries, WANTED, threads=min(threads, len(queries)))
            return np.atleast_2d(found.distances), np.atleast_2d(found.keys)

        return find

    for breadth, find in _least(finder, suffices):
        yield Setting("USearch", f"f16, expansion_search {breadth}", seconds, find)


def _least(finder: Callable[[int], Finder], suffices: Suffices) -> Iterable[tuple[int, Finder]]:
    """Return the cheapest setting that reaches the recall, if any does."""
    place = bisect_left(_LADDER, True, key=lambda effort: suffices(finder(effort)))
    return [(effort, finder(effort)) for effort in _LADDER[place : place + 1]]
