"""Spherical k-means, with the 8-bit products of search. The threads do not change its result."""

from collections.abc import Callable, Iterator

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.runtime.sharding import Mapper
from wordkiln.vectors.exact import QUERIES_PER_PASS
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.ivf import open_centres
from wordkiln.vectors.kernels.ivf import nearest_centroids
from wordkiln.vectors.kernels.upper_bounds import TILE
from wordkiln.vectors.matrices import Matrix, empty_codes, put_codes

# There are this many clusters times the square root of the rows. With more, ranking the centroids
# would cost more than their smaller clusters save.
_CLUSTERS_PER_ROOT = 6
# Each round draws this many rows for each cluster. The early ones need only be rough.
_ROUNDS = (16, 16, 24, 32, 48, 64, 96, 128)
_ROWS_AT_ONCE = 4096


def cluster_rows(
    table: Matrix, rows: Counts, mapper: Mapper, report: Callable[[float], None]
) -> tuple[Floats, Ids]:
    """Return unit centroids, none of them without a row, and the cluster of each of `rows`."""
    random = np.random.default_rng(0)
    count = min(round(_CLUSTERS_PER_ROOT * len(rows) ** 0.5), -(-len(rows) // _ROUNDS[0]))
    sizes = [min(count * share, len(rows)) for share in _ROUNDS]
    done, work = 0, sum(sizes) + len(rows)

    def draw(size: int) -> Counts:
        return rows[np.sort(random.choice(len(rows), size, replace=False))]

    def assign(centroids: Floats, some: Counts) -> Iterator[tuple[Floats, Ids]]:
        nonlocal done
        opened = open_centres(store_centroids(centroids))

        def of_block(start: int) -> tuple[Floats, Ids]:
            units = unit_rows(table[some[start : start + _ROWS_AT_ONCE]])
            passes = np.split(units, range(QUERIES_PER_PASS, len(units), QUERIES_PER_PASS))
            return units, np.concatenate([nearest_centroids(opened, each) for each in passes])

        for units, nearest in mapper(of_block, range(0, len(some), _ROWS_AT_ONCE)):
            done += len(units)
            report(done / work)
            yield units, nearest

    centroids = unit_rows(table[draw(count)])
    for size in sizes:
        sums = np.zeros_like(centroids)
        for units, nearest in assign(centroids, draw(size)):
            _add_rows(sums, units, nearest)
        unused = ~sums.any(axis=1)
        sums[unused] = table[draw(int(unused.sum()))]
        centroids = unit_rows(sums)
    clusters = np.concatenate([nearest for _, nearest in assign(centroids, rows)])
    used = np.bincount(clusters, minlength=count) > 0
    return centroids[used], (np.cumsum(used, dtype=np.int32) - 1)[clusters]


def store_centroids(centroids: Floats) -> dict[str, Array]:
    """Return the centroids' arrays, in the form that `vectors.kernels.ivf` ranks."""
    count, mean = len(centroids), centroids.mean(axis=0)
    differences, codes = centroids - mean, empty_codes(*centroids.shape)
    steps = np.zeros(len(codes) * TILE, np.float32)
    biases = np.full(len(steps), -np.inf, np.float32)
    steps[:count] = np.abs(differences).max(axis=1) / 127
    biases[:count] = np.einsum("ij,j->i", differences, mean)
    divisors = np.where(steps > 0, steps, 1)[:count, None]
    put_codes(codes, slice(0, count), np.rint(differences / divisors).clip(-127, 127))
    parts = {"mean": mean, "codes": codes, "steps": steps, "biases": biases}
    return {"cluster_centres": centroids} | {f"cluster_centre_{k}": v for k, v in parts.items()}


@kernel
def _add_rows(sums: Floats, rows: Floats, clusters: Ids) -> None:
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            sums[clusters[row], at] += rows[row, at]
