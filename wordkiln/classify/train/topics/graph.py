"""The graph of nearest texts, and its communities."""

from typing import NamedTuple, Self

import numpy as np

from wordkiln.classify.train.kernels.communities import move_nodes
from wordkiln.jit.arrays import Array, Counts, Doubles, Floats
from wordkiln.runtime.sharding import Mapper
from wordkiln.vectors.kernels.graph import best_columns

_ROWS_AT_ONCE = 512
_RESOLUTIONS, _SEARCH_STEPS = (0.02, 100.0), 8


class Graph(NamedTuple):
    """A symmetric matrix in CSR form, whose weights add up to 1."""

    starts: Counts
    others: Counts
    weights: Doubles

    @classmethod
    def of_edges(cls, firsts: Array, seconds: Array, weights: Array, size: int) -> Self:
        keys, places = np.unique(firsts.astype(np.int64) * size + seconds, return_inverse=True)
        starts = keys.searchsorted(np.arange(size + 1) * size)
        return cls(
            starts, keys % size, np.bincount(places, weights, len(keys)) / (weights.sum() or 1)
        )

    @classmethod
    def of_neighbors(cls, neighbors: Array) -> Self:
        """Join each row to its neighbours, which are in order. Nearer ones count for more."""
        size, k = neighbors.shape
        ends = np.arange(size).repeat(k), neighbors.ravel()
        weights = np.tile(1 / np.sqrt(1 + np.arange(k)), 2 * size)
        return cls.of_edges(np.concatenate(ends), np.concatenate(ends[::-1]), weights, size)

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def between(self, groups: Counts) -> "Graph":
        firsts = groups.repeat(np.diff(self.starts))
        return self.of_edges(firsts, groups[self.others], self.weights, int(groups.max()) + 1)


def nearest_rows(vectors: Floats, k: int, mapper: Mapper) -> Array:
    def of_block(start: int) -> Array:
        products = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        np.fill_diagonal(products[:, start:], -9)
        return best_columns(products, k)[1]

    return np.concatenate([*mapper(of_block, range(0, len(vectors), _ROWS_AT_ONCE))])


def communities(graph: Graph, resolution: float, seed: int) -> Counts:
    """Return each node's community, by Louvain's method. A higher resolution gives more."""
    random, found, level = np.random.default_rng(seed), np.arange(graph.size), graph
    while True:
        own = np.arange(level.size)
        move_nodes(*level, resolution, random.permutation(level.size), own)
        own = np.unique(own, return_inverse=True)[1]
        if own.max() + 1 == level.size:
            break
        found, level = own[found], level.between(own)
    move_nodes(*graph, resolution, random.permutation(graph.size), found)
    return np.unique(found, return_inverse=True)[1]


def counted_communities(graph: Graph, vectors: Floats, count: int, seed: int) -> Counts:
    """Return exactly `count` communities, if the graph has so many nodes."""
    (low, high), best = _RESOLUTIONS, np.arange(graph.size)
    for _ in range(_SEARCH_STEPS):
        resolution = (low * high) ** 0.5
        found = communities(graph, resolution, seed)
        if found.max() + 1 < count:
            low = resolution
            continue
        high, best = resolution, min(found, best, key=np.max)
        if found.max() + 1 == count:
            break
    return _joined(best, vectors, count)


def _joined(groups: Counts, vectors: Floats, count: int) -> Counts:
    """Join the two groups that cost the least variance (Ward), until `count` are left."""
    sizes = np.bincount(groups).astype(np.float32)
    means = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(means, groups, vectors / sizes[groups, None])
    while len(sizes) > count:
        # With many groups to go, only the smallest looks for a partner.
        some = np.arange(len(sizes)) if len(sizes) < 400 else np.array([sizes.argmin()])
        squares = np.einsum("ij,ij->i", means, means)
        costs = squares[some, None] + squares - 2 * means[some] @ means.T
        costs *= sizes[some, None] * sizes / (sizes[some, None] + sizes)
        costs[np.arange(len(some)), some] = np.inf
        at, kept = divmod(int(costs.argmin()), len(sizes))
        gone = some[at]
        means[kept] += (means[gone] - means[kept]) * sizes[gone] / (sizes[kept] + sizes[gone])
        sizes[kept] += sizes[gone]
        groups = np.where(groups == gone, kept, groups)
        groups = groups - (groups > gone)
        sizes = np.delete(sizes, gone)
        means = np.delete(means, gone, 0)
    return groups
