"""Graphs of nearest rows."""

import numpy as np

from wordkiln.jit.arrays import Floats, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.jit.heaps import offer, sort_heap


@kernel
def best_columns(products: Floats, k: int) -> tuple[Floats, Ids]:
    """Return the `k` highest values of each row and their columns, best first."""
    scores = np.full((len(products), k), -np.inf, np.float32)
    columns = np.full(scores.shape, -1, np.int32)
    for row in range(len(products)):
        least = np.float32(-np.inf)
        for column, product in enumerate(products[row]):
            if product > least:
                least = offer(scores, columns, row, k, product, column)
        sort_heap(scores, columns, row, k)
    return scores, columns
