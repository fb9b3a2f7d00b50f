"""Which words of the text are trained on, and which neighbours each one gets."""

from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.native.jit import inline
from wordkiln.training.kernels.draws import draw, draw_below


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
def choose_contexts(
    sampling: Sampling,
    centre: int,
    centres: int,
    span: tuple[int, int],
    state: Array,
    users: Counts,
) -> tuple[int, int]:
    """Choose the contexts of one centre or two neighbouring ones, inside their document's span.

    Returns `first` and `count`: bit c of `users[i]` says that position first + i is in the context
    of centre + c. The reach is drawn from 1 to the window, so near words count for more.
    """
    reach = 1 + draw_below(state, sampling.window)
    first = max(span[0], centre - reach)
    count = min(span[1], centre + centres + reach) - first
    everyone = 2 * centres - 1
    for i in range(len(users)):
        users[i] = everyone
    users[centre - first] &= ~1
    users[centre - first + 1] &= ~2
    users[0] &= ~(2 * (first == centre - reach))
    users[count - 1] &= ~int(first + count > centre + reach + 1)
    if sampling.max_context < 2 * reach:
        for c in range(centres):
            _thin(users[:count], 1 << c, sampling.max_context, state)
    return first, count


@inline
def _thin(users: Counts, bit: int, wanted: int, state: Array) -> None:
    """Clear a bit in all but a random `wanted` of the places that have it."""
    left = 0
    for i in range(len(users)):
        left += users[i] & bit != 0
    for i in range(len(users)):
        if users[i] & bit:
            if draw_below(state, left) < wanted:
                wanted -= 1
            else:
                users[i] &= ~bit
            left -= 1
