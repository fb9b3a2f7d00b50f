"""Which words of the text are trained on, and which neighbours each one gets."""

from typing import NamedTuple

import numpy as np

from trainer.kernels.draws import draw, draw_below
from wordkiln.arrays import Array, Counts, Ids
from wordkiln.native.jit import inline


class Sampling(NamedTuple):
    keep: Array
    """Word w is kept if 32 random bits are at most `keep[w]`."""
    window: int
    max_context: int
    """`num_skips`, or twice the window."""


@inline
def subsample(ids: Ids, keep: Array, state: Array, kept: Ids, count: int) -> int:
    """Append the ids that survive, and every document's end, to `kept`; return its new length."""
    for at in range(len(ids)):
        word = ids[at]
        kept[np.uintp(count)] = word
        count += (word < 0) | (np.uint32(draw(state)) <= keep[np.uintp(max(word, 0))])
    return count


@inline
def choose_context(
    sampling: Sampling, centre: int, first: int, end: int, state: Array, places: Counts
) -> int:
    """Fill `places` with the positions of a centre's context, and return how many there are.

    The reach is drawn from 1 to the window, so near words count for more. It stays inside the
    document, which runs from `first` up to `end`.
    """
    reach = 1 + draw_below(state, sampling.window)
    first = max(first, centre - reach)
    count = min(end, centre + reach + 1) - first - 1
    for i in range(count):
        places[i] = first + i + (first + i >= centre)
    if count <= sampling.max_context:
        return count
    for i in range(sampling.max_context):
        other = i + draw_below(state, count - i)
        places[i], places[other] = places[other], places[i]
    return sampling.max_context
