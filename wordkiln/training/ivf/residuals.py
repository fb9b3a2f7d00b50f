"""Quantising rows' residuals to 2 bits a dimension. `vectors.kernels.ivf` has the formula."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from wordkiln.jit.arrays import Array, Bytes, Counts, Floats, Ids
from wordkiln.runtime.sharding import Mapper
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.ivf import residual_shape
from wordkiln.vectors.kernels.residual_products import BLOCK, DIMS_PER_WORD, MIDDLE, PLANES
from wordkiln.vectors.matrices import Matrix, aligned_bytes

_ROWS_AT_ONCE = 128 * BLOCK


def store_members(
    table: Matrix,
    rows: Counts,
    centroids: Floats,
    clusters: Ids,
    mapper: Mapper,
    report: Callable[[float], None],
) -> dict[str, Array]:
    order, dim = np.argsort(clusters, kind="stable"), table.shape[1]
    codes = aligned_bytes(*residual_shape(len(rows), dim))
    factors = aligned_bytes(len(codes), 2, 4 * BLOCK).view(np.float32)
    noise = np.random.default_rng(0).normal(size=(codes.shape[1] * DIMS_PER_WORD, dim))
    rotation = np.ascontiguousarray(np.linalg.qr(noise).Q.T, np.float32)
    rotated_centroids = centroids @ rotation

    def encode(start: int) -> int:
        some = order[start : start + _ROWS_AT_ONCE]
        some = np.pad(some, (0, -len(some) % BLOCK), "edge")
        blocks = slice(start // BLOCK, (start + len(some)) // BLOCK)
        rotated = unit_rows(table[rows[some]]) @ rotation
        codes[blocks], factors[blocks] = _encode(rotated, rotated_centroids[clusters[some]])
        return start

    with threadpool_limits(1):
        for start in mapper(encode, range(0, len(rows), _ROWS_AT_ONCE)):
            report(start / len(rows))
    return {
        "cluster_starts": np.append(0, np.cumsum(np.bincount(clusters))),
        "cluster_rows": rows[order].astype(np.int32),
        "cluster_codes": codes,
        "cluster_factors": factors,
        "cluster_rotation": rotation,
    }


def _encode(units: Floats, centroids: Floats) -> tuple[Bytes, Floats]:
    """Return whole blocks of codes and factors. `centroids[i]` is the centroid of `units[i]`."""
    along = _products(units, centroids)
    residuals = units - along[:, None] * centroids
    squares = _products(residuals, residuals)
    # Four even levels fit normal numbers best when they are one standard deviation apart.
    spread = np.sqrt(squares / units.shape[1])
    levels = np.floor(residuals / np.where(spread > 0, spread, 1)[:, None] + 2).clip(0, 3)
    decoded = levels - np.float32(MIDDLE)
    # This scale makes the estimate unbiased: it is exact along the residual itself.
    overlap = _products(decoded, residuals)
    scales = squares / np.where(overlap > 0, overlap, 1)
    factors: Floats = np.stack([along - scales * _products(decoded, centroids), scales])
    planes = levels.astype(np.uint8).view(np.uint32).reshape(len(units) // BLOCK, BLOCK, -1, PLANES)
    words = sum(planes[..., plane] << 2 * plane for plane in range(PLANES))
    codes = np.ascontiguousarray(np.swapaxes(words, 1, 2))[..., None].view(np.uint8)
    return codes, factors.reshape(2, -1, BLOCK).swapaxes(0, 1)


def _products(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", first, second)
    return products
