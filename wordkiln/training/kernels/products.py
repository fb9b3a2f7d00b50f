"""Matrix products for mini-batches, a tile of the result at a time, with the tile in registers.

The result and the right factor are padded as `rows.new_rows` pads. The left factor is read one
number at a time, so it may be any view, a transposed one too.
"""

from collections.abc import Callable

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, fma, load, registers, splat, store

# A tile is two vectors wide, and takes half of the host's registers.
_HEIGHT = LANES // 2
# Long sums are taken in runs, so that the right factor's rows stay in the cache.
_RUN = 256


def _tiler(vectors: int) -> Callable[..., None]:
    size = _HEIGHT * vectors

    @inline
    def tile(c: Floats, a: Floats, b: Floats, top: int, left: int, run: range, add: bool) -> None:
        """Add the terms in `run` to one tile of c. Rows past the bottom repeat the last row."""
        width = c.shape[1]
        rows, sums = registers(_HEIGHT, 0), registers(size, splat(0.0))
        for i in range(_HEIGHT):
            rows[i] = min(top + i, len(c) - 1)
        if add:
            for i in range(_HEIGHT):
                for j in range(vectors):
                    sums[i * vectors + j] = load(c, rows[i] * width + left + j * LANES)
        for k in run:
            ys = registers(vectors, splat(0.0))
            for j in range(vectors):
                ys[j] = load(b, k * width + left + j * LANES)
            for i in range(_HEIGHT):
                x = splat(a[np.uintp(rows[i]), np.uintp(k)])
                for j in range(vectors):
                    sums[i * vectors + j] = fma(x, ys[j], sums[i * vectors + j])
        for i in range(_HEIGHT):
            for j in range(vectors):
                store(c, rows[i] * width + left + j * LANES, sums[i * vectors + j])

    return tile


_wide_tile, _narrow_tile = _tiler(2), _tiler(1)


@kernel
def multiply(c: Floats, a: Floats, b: Floats, add: bool) -> None:
    """c = a @ b, or c += a @ b. Rows and columns of `a` beyond those needed are ignored."""
    width = c.shape[1]
    for first in range(0, len(b), _RUN):
        run = range(first, min(first + _RUN, len(b)))
        for top in range(0, len(c), _HEIGHT):
            for left in range(0, width - LANES, 2 * LANES):
                _wide_tile(c, a, b, top, left, run, add or first > 0)
            if width % (2 * LANES):
                _narrow_tile(c, a, b, top, width - LANES, run, add or first > 0)


@kernel
def transpose(target: Floats, source: Floats) -> None:
    """Write the columns of `source` to the starts of the rows of `target`."""
    for top in range(0, len(source), LANES):
        for j in range(source.shape[1]):
            for i in range(top, min(top + LANES, len(source))):
                target[np.uintp(j), np.uintp(i)] = source[np.uintp(i), np.uintp(j)]
