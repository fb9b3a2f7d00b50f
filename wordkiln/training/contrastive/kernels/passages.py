"""Passages of a text of word ids, and the training pairs that are sampled from them.

Kernels that return texts copy them one after another, with `END` after each.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.strings import END
from wordkiln.training.kernels.rng import draw_below

SHORTEST_SPAN, LONGEST_SPAN = 8, 40


@inline
def _copy(texts: Ids, size: int, ids: Ids, start: int, stop: int) -> int:
    """Append the word ids in `ids[start:stop]` to `texts[:size]`, and return the new size."""
    for at in range(start, stop):
        texts[size] = ids[at]
        size += ids[at] >= 0
    return size


@kernel
def gather(ids: Ids, starts: Counts, stops: Counts) -> Ids:
    """Return one text for each range of ids. Document ends inside a range are dropped."""
    room = len(starts)
    for text in range(len(starts)):
        room += stops[text] - starts[text]
    texts, size = np.empty(room, np.int32), 0
    for text in range(len(starts)):
        size = _copy(texts, size, ids, starts[text], stops[text])
        texts[size] = END
        size += 1
    return texts[:size]


@kernel
def sample_pairs(ids: Ids, starts: Counts, stops: Counts, state: Array) -> Ids:
    """Return a random span of each passage, and then the remainder of each passage.

    A span takes up to half of its passage, which must have two words and no document end.
    """
    spans = rests = 0
    firsts, lasts = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    for text in range(len(starts)):
        length = stops[text] - starts[text]
        longest = min(LONGEST_SPAN, (length + 1) // 2)
        shortest = min(SHORTEST_SPAN, (longest + 1) // 2)
        span = shortest + draw_below(state, longest - shortest + 1)
        firsts[text] = starts[text] + draw_below(state, length - span + 1)
        lasts[text] = firsts[text] + span
        spans, rests = spans + span + 1, rests + length - span + 1
    texts = np.empty(spans + rests, np.int32)
    spans, rests = 0, spans
    for text in range(len(starts)):
        spans = _copy(texts, spans, ids, firsts[text], lasts[text])
        rests = _copy(texts, rests, ids, starts[text], firsts[text])
        rests = _copy(texts, rests, ids, lasts[text], stops[text])
        texts[spans] = texts[rests] = END
        spans, rests = spans + 1, rests + 1
    return texts
