"""The input rows of the words around those being predicted, in a ring that stays in the cache."""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, fma, load, splat, store
from wordkiln.training.kernels.rows import add_row, new_rows, prefetch_row, set_row
from wordkiln.training.kernels.widths import span_of, width_of
from wordkiln.words.train.kernels.bags import Inputs, compose, prefetch_bag, spread
from wordkiln.words.train.kernels.sampling import Kept, new_kept

SKIPGRAM, CBOW_MEAN, CBOW_SUM = range(3)


class Window(NamedTuple):
    kept: Kept
    rows: Floats
    """The ring of rows. Its length is a power of two."""
    entered: Floats
    """Each row as it was before training."""
    hot: Floats
    """The thread's own copy of the first input rows, which all threads would contend for."""


def new_window(words: int, dim: int, max_ids: int, hot: Floats) -> Window:
    """Return a window with room for `words` words at once."""
    size = 1 << (words - 1).bit_length()
    return Window(new_kept(max_ids), new_rows(size, dim), new_rows(size, dim), hot)


@inline
def slot_of(window: Window, position: int) -> int:
    return (position & (len(window.rows) - 1)) * int(width_of(window.rows))


@inline
def prefetch_input(window: Window, inputs: Inputs, word: int) -> None:
    if len(inputs.members):
        prefetch_bag(inputs, word)
    else:
        home = window.hot if word < len(window.hot) else inputs.rows
        prefetch_row(home, word * width_of(inputs.rows))


@inline
def enter(window: Window, inputs: Inputs, position: int) -> None:
    slot = slot_of(window, position)
    word = window.kept.words[np.uintp(position)]
    if len(inputs.members):
        compose(inputs, word, window.rows, slot)
        set_row(window.entered, slot, 1.0, window.rows, slot)
        return
    home = window.hot if word < len(window.hot) else inputs.rows
    for d in range(0, span_of(window.rows), LANES):
        x = load(home, word * width_of(inputs.rows) + d)
        store(window.rows, slot + d, x)
        store(window.entered, slot + d, x)


@inline
def leave(window: Window, inputs: Inputs, position: int) -> None:
    slot = slot_of(window, position)
    word = window.kept.words[np.uintp(position)]
    if len(inputs.members):
        add_row(window.entered, slot, -1.0, window.rows, slot)
        spread(inputs, word, -1.0, window.entered, slot)
        return
    home = window.hot if word < len(window.hot) else inputs.rows
    row = word * width_of(home)
    rate_scale = splat(inputs.rate_scale if word < inputs.inherited else 1.0)
    for d in range(0, span_of(window.rows), LANES):
        change = load(window.rows, slot + d) - load(window.entered, slot + d)
        store(home, row + d, fma(rate_scale, change, load(home, row + d)))
