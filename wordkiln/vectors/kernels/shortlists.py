"""Keeping about the best few hundred of many scores, in no order, for less than a heap costs."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordkiln.jit.arrays import Floats, Ids
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, at_least, count_bits, load, splat, store

# Cosines, and estimates of them, lie well within this.
_WIDEST = 4.0
_HALVINGS = 26


@inline
def keep_best(scores: Floats, ids: Ids, size: int, wanted: int) -> tuple[int, np.float32]:
    """Move the best `wanted` of the first `size` scores to the front, or up to a sixteenth more,
    with their ids. Returns their number and a score that all reach. `scores` has a vector's room
    beyond `size`."""
    store(scores, size, splat(-np.inf))
    low, high = np.float32(-_WIDEST), np.float32(_WIDEST)
    most, reaching_low, reaching_high = wanted + wanted // 16, size, 0
    for _ in range(_HALVINGS):
        if reaching_low <= most:
            break
        middle, reaching = (low + high) * np.float32(0.5), 0
        for first in range(0, size, LANES):
            reaching += count_bits(at_least(load(scores, first), splat(middle)))
        if reaching >= wanted:
            low, reaching_low = middle, reaching
        else:
            high, reaching_high = middle, reaching
    # Scores that halving could not tell apart share the places that are left.
    kept, places_left = 0, most - reaching_high
    for first in range(0, size, LANES):
        lanes = at_least(load(scores, first), splat(low))
        while lanes and kept < most:
            at, lanes = first + trailing_zeros(lanes), lanes & (lanes - 1)
            places_left -= scores[at] < high
            if scores[at] >= high or places_left >= 0:
                scores[kept], ids[kept] = scores[at], ids[at]
                kept += 1
    return kept, low
