"""Which words of the text are trained on, and which neighbours each one gets."""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import rolled
from wordkiln.training.kernels.draws import draw, draw_below, stirred


class Sampling(NamedTuple):
    keep: Array
    """Word w is kept if 32 random bits are at most `keep[w]`; the last stands for the rest."""
    window: int
    max_context: int
    """`num_skips`, or twice the window."""


class Kept(NamedTuple):
    """A piece of text after subsampling, with the span of each word's document."""

    words: Ids
    starts: Ids
    ends: Ids


def new_kept(max_ids: int) -> Kept:
    return Kept(*np.zeros((3, max_ids + 1), np.int32))


@inline
def subsample(
    ids: Ids, margins: tuple[int, int], keep: Array, state: Array, kept: Kept
) -> tuple[int, int, int]:
    """Fill `kept` with the words that survive; return the margins in it, and its length."""
    low = high = length = start = 0
    bits = draw(state)
    for at in range(len(ids)):
        word = max(ids[at], 0)
        kept.words[np.uintp(length)], kept.starts[np.uintp(length)] = word, start
        bits = stirred(bits)
        length += (ids[at] >= 0) & (
            bits >> np.uint64(32) <= keep[np.uintp(min(word, len(keep) - 1))]
        )
        start = length if ids[at] < 0 else start
        low, high = length if at < margins[0] else low, length if at < margins[1] else high
    end = length
    for at in range(length - 1, -1, -1):
        kept.ends[np.uintp(at)] = end
        end = at if kept.starts[np.uintp(at)] == at else end
    return low, high, length


@inline
def word_at(kept: Kept, position: int) -> int:
    """Past the text's end, some word that is safe to fetch."""
    return int(kept.words[np.uintp(min(position, len(kept.words) - 1))])


@inline
def draw_reach(sampling: Sampling, state: Array) -> int:
    """From 1 to the window, so that near words count for more."""
    return 1 + draw_below(state, sampling.window)


@inline
def reached(kept: Kept, centre: int, centres: int, reach: int) -> tuple[int, int]:
    """The span within reach of some neighbouring centres, inside their document."""
    start, end = kept.starts[np.uintp(centre)], kept.ends[np.uintp(centre)]
    return max(int(start), centre - reach), min(int(end), centre + centres + reach)


@inline
def choose_contexts(
    sampling: Sampling, kept: Kept, centre: int, centres: int, state: Array, users: Counts
) -> tuple[int, int]:
    """Choose the contexts of some neighbouring centres of one document.

    Returns `first` and `count`: bit c of `users[i]` says that position first + i is in the context
    of centre + c.
    """
    reach = draw_reach(sampling, state)
    first, end = reached(kept, centre, centres, reach)
    for at in range(first, end):
        rolled()
        low, high = max(at - centre - reach, 0), min(at - centre + reach + 1, centres)
        users[np.uintp(at - first)] = (1 << high) - (1 << low)
    for c in range(centres):
        rolled()
        users[np.uintp(centre + c - first)] -= 1 << c
    if sampling.max_context < 2 * reach:
        for c in range(centres):
            rolled()
            _thin(users, end - first, 1 << c, sampling.max_context, state)
    return first, end - first


@inline
def _thin(users: Counts, count: int, bit: int, wanted: int, state: Array) -> None:
    """Clear a bit in all but a random `wanted` of the first `count` places that have it."""
    left = 0
    for i in range(count):
        rolled()
        left += users[i] & bit != 0
    for i in range(count):
        rolled()
        if users[i] & bit:
            if draw_below(state, left) < wanted:
                wanted -= 1
            else:
                users[i] &= ~bit
            left -= 1
