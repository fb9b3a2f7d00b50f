"""The kernels of the approximate index, against NumPy."""

import numba
import numpy as np
import pytest

from wordkiln.training.ivf.kmeans import store_centroids
from wordkiln.training.ivf.residuals import store_members
from wordkiln.vectors.exact import Search, store_rows
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.ivf import EFFORTS, ClusteredSearch, Effort, open_centres
from wordkiln.vectors.kernels.ivf import nearest_centroids
from wordkiln.vectors.kernels.shortlists import keep_best


@numba.njit
def keep(scores, ids, size, wanted):
    return keep_best(scores, ids, size, wanted)


def units(seed, *shape):
    return unit_rows(np.random.default_rng(seed).normal(size=shape).astype(np.float32))


def decoded(arrays, clusters):
    """The rows as the codes and factors give them, in the order of `cluster_rows`."""
    size, codes = len(clusters), arrays["cluster_codes"].swapaxes(1, 2)
    levels = np.stack([codes >> 2 * plane & 3 for plane in range(4)], axis=3)
    levels = levels.reshape(len(codes) * 16, -1)[:size] - 1.5
    along, scales = arrays["cluster_factors"].swapaxes(0, 1).reshape(2, -1, 1)[:, :size]
    centroids = arrays["cluster_centres"][clusters[arrays["cluster_rows"]]]
    return along * centroids + scales * levels @ arrays["cluster_rotation"].T


@pytest.mark.parametrize("dim", [5, 23, 100, 300])
def test_rows_of_any_size_are_chosen_by_their_estimates_in_the_nearest_clusters(dim):
    rows, centroids, queries = units(0, 1001, dim), units(1, 7, dim), units(2, 30, dim)
    clusters = (rows @ centroids.T).argmax(axis=1).astype(np.int32)
    arrays = store_rows(rows) | store_centroids(centroids) | {EFFORTS: np.zeros((2, 2), np.int64)}
    arrays |= store_members(rows, np.arange(1001), centroids, clusters, map, lambda _: None)
    twins = np.empty(rows.shape)
    twins[arrays["cluster_rows"]] = decoded(arrays, clusters)
    assert np.linalg.norm(twins - rows, axis=1).mean() < 0.4

    searches = [Search(query, 10) for query in queries]
    found = ClusteredSearch(arrays).probe(searches, [Effort(3, 10)] * 30)
    same = 0
    for query, hits in zip(queries, found, strict=True):
        probed = np.isin(clusters, np.argsort(-centroids @ query)[:3])
        same += np.isin(np.argsort(-np.where(probed, twins @ query, -9))[:10], hits.rows).sum()
        assert hits.scores == pytest.approx(sorted(rows[hits.rows] @ query)[::-1], abs=1e-6)
    assert same >= 0.93 * 300  # The queries are rounded to 8 bits.


def test_each_row_gets_its_nearest_centroid():
    centroids, rows = units(0, 150, 23), units(1, 41, 23)
    nearest = nearest_centroids(open_centres(store_centroids(centroids)), rows)
    cosines = rows @ centroids.T
    assert cosines[np.arange(41), nearest] == pytest.approx(cosines.max(axis=1), abs=0.02)


@pytest.mark.parametrize("levels", [1, 3, 10**6])
def test_a_shortlist_keeps_the_best_estimates_however_many_are_equal(levels):
    given = (np.random.default_rng(0).integers(levels, size=1000) / levels).astype(np.float32)
    scores, ids = np.pad(given, (0, 16)), np.arange(1000, dtype=np.int32)
    kept, floor = keep(scores, ids, 1000, 400)
    assert 400 <= kept <= 425
    assert np.array_equal(scores[:kept], given[ids[:kept]])
    assert np.array_equal(np.sort(scores[:kept]), np.sort(given)[-kept:])
    assert floor <= scores[:kept].min()
