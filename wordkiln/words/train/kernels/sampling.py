"""Which words of the text are trained on, and which neighbours each one gets."""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import no_unroll
from wordkiln.training.kernels.rng import draw, draw_below, lcg_step


class Sampling(NamedTuple):
    keep: Array
    """Word w is kept if 32 random bits are at most `keep[w]`. Later words use the last entry."""
    window: int
    max_context: int
    """`num_skips`, or twice the window."""


class Kept(NamedTuple):
    """A chunk of text after subsampling, with the span of each word's document."""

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
        bits = lcg_step(bits)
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
    """Return the word at a position, or past the text's end any word that is safe to prefetch."""
    return int(kept.words[np.uintp(min(position, len(kept.words) - 1))])


@inline
def draw_reach(sampling: Sampling, state: Array) -> int:
    """Draw the reach, a window size from 1 to `window`, so that near words count for more."""
    return 1 + draw_below(state, sampling.window)


@inline
def context_span(kept: Kept, centre: int, centres: int, reach: int) -> tuple[int, int]:
    """Return the span within `reach` of some neighbouring centre words, inside their document."""
    start, end = kept.starts[np.uintp(centre)], kept.ends[np.uintp(centre)]
    return max(int(start), centre - reach), min(int(end), centre + centres + reach)


@inline
def choose_contexts(
    sampling: Sampling, kept: Kept, centre: int, centres: int, state: Array, masks: Counts
) -> tuple[int, int]:
    """Choose the contexts of some neighbouring centres of one document.

    Returns `first` and `count`: bit c of `masks[i]` says that position first + i is in the context
    of centre + c.
    """
    reach = draw_reach(sampling, state)
    first, end = context_span(kept, centre, centres, reach)
    for at in range(first, end):
        no_unroll()
        low, high = max(at - centre - reach, 0), min(at - centre + reach + 1, centres)
        masks[np.uintp(at - first)] = (1 << high) - (1 << low)
    for c in range(centres):
        no_unroll()
        masks[np.uintp(centre + c - first)] -= 1 << c
    if sampling.max_context < 2 * reach:
        for c in range(centres):
            no_unroll()
            _thin(masks, end - first, 1 << c, sampling.max_context, state)
    return first, end - first


@inline
def _thin(masks: Counts, count: int, bit: int, wanted: int, state: Array) -> None:
    """Clear `bit` in all but a random `wanted` of the first `count` masks that have it."""
    left = 0
    for i in range(count):
        no_unroll()
        left += masks[i] & bit != 0
    for i in range(count):
        no_unroll()
        if masks[i] & bit:
            if draw_below(state, left) < wanted:
                wanted -= 1
            else:
                masks[i] &= ~bit
            left -= 1
