"""Selecting about the best few hundred of many scores, unsorted, faster than a heap can."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordkiln.jit.arrays import Floats, Ids
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, at_least, count_bits, load, splat, store

# Cosines, and estimates of them, lie well within ± this.
_MAX_SCORE = 4.0
_BISECTIONS = 26


@inline
def keep_best(scores: Floats, ids: Ids, size: int, wanted: int) -> tuple[int, np.float32]:
    """Move the best `wanted` (or up to a sixteenth more) of `size` scores and ids to the front.

    Return how many were kept, and a lower bound on their scores. `scores` must have `LANES` spare
    entries beyond `size`.
    """
    store(scores, size, splat(-np.inf))
    low, high = np.float32(-_MAX_SCORE), np.float32(_MAX_SCORE)
    most, reaching_low, reaching_high = wanted + wanted // 16, size, 0
    for _ in range(_BISECTIONS):
        if reaching_low <= most:
            break
        middle, reaching = (low + high) * np.float32(0.5), 0
        for first in range(0, size, LANES):
            reaching += count_bits(at_least(load(scores, first), splat(middle)))
        if reaching >= wanted:
            low, reaching_low = middle, reaching
        else:
            high, reaching_high = middle, reaching
    # Scores that bisection could not tell apart fill the remaining places.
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
