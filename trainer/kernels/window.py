"""Slide a window over the text, and predict each word from its context.

Skip-gram predicts the centre from each context word, all against the same targets. CBOW predicts
it once, from the context's mean or sum h. As in the original tools, the context words then move so
that h itself moves by one gradient step.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from trainer.kernels.bags import Inputs, compose, prefetch_bag, spread
from trainer.kernels.logistic import MAX_INPUTS, Batch, descend, new_batch, take_loss
from trainer.kernels.rows import add_row, new_rows, set_row
from trainer.kernels.sampling import Sampling, choose_context, subsample
from trainer.kernels.targets import Outputs, choose_targets, prefetch_targets
from trainer.kernels.widths import width_of, with_width
from wordkiln.arrays import Array, Counts, Floats, Ids
from wordkiln.native.jit import inline, kernel

SKIPGRAM, CBOW_MEAN, CBOW_SUM = range(3)
# Rows are fetched this many positions before they are needed.
_LEAD = 2


class Window(NamedTuple):
    """One thread's working space.

    The batch's matrix is a ring of `mask` + 1 rows, for the words in the window, and one more row
    for CBOW's h. `entered` has each of those rows as it was before training.
    """

    batch: Batch
    entered: Floats
    mask: int
    places: Counts
    kept: Ids


def new_window(window: int, dim: int, max_targets: int, max_ids: int) -> Window:
    ring = 1 << (2 * window).bit_length()
    return Window(
        new_batch(new_rows(ring + 1, dim), max_targets),
        entered=new_rows(ring + 1, dim),
        mask=ring - 1,
        places=np.zeros(2 * window, np.int64),
        kept=np.zeros(max_ids, np.int32),
    )


@inline
def _slot(window: Window, position: int) -> int:
    return (position & window.mask) * int(width_of(window.entered))


@inline
def _remember(window: Window, slot: int) -> None:
    set_row(window.entered, slot, 1.0, window.batch.xs, slot)


@inline
def _take_change(window: Window, slot: int) -> None:
    """Leave in `entered` the opposite of what training has added to a slot."""
    add_row(window.entered, slot, -1.0, window.batch.xs, slot)


@inline
def _skipgram(
    window: Window, count: int, outputs: Outputs, word: int, rate: float, state: Array
) -> None:
    batch = window.batch
    for first in range(0, count, MAX_INPUTS):
        m = min(count - first, MAX_INPUTS)
        for j in range(m):
            batch.inputs[j] = _slot(window, window.places[np.uintp(first + j)])
        descend(batch, m, outputs.rows, choose_targets(outputs, word, state, batch), rate)


@inline
def _cbow(
    window: Window, count: int, outputs: Outputs, word: int, rate: float, state: Array, mean: bool
) -> None:
    batch, xs = window.batch, window.batch.xs
    h = (window.mask + 1) * width_of(xs)
    share_in, share_out = (1 / count, 1.0) if mean else (1.0, 1 / count)
    set_row(xs, h, share_in, xs, _slot(window, window.places[0]))
    for j in range(1, count):
        add_row(xs, h, share_in, xs, _slot(window, window.places[j]))
    _remember(window, h)
    batch.inputs[0] = h
    descend(batch, 1, outputs.rows, choose_targets(outputs, word, state, batch), rate)
    _take_change(window, h)
    for j in range(count):
        add_row(xs, _slot(window, window.places[j]), -share_out, window.entered, h)


@inline
def _slide(
    ids: Ids,
    margins: tuple[int, int],
    architecture: int,
    sampling: Sampling,
    inputs: Inputs,
    outputs: Outputs,
    window: Window,
    rate: float,
    state: Array,
) -> tuple[float, int]:
    """Train on a piece of text; return the summed loss and the number of predictions.

    Only `ids[margins[0]:margins[1]]` are predicted. The rest is there as their context.
    """
    kept, reach = window.kept, sampling.window
    low = subsample(ids[: margins[0]], sampling.keep, state, kept, 0)
    high = subsample(ids[margins[0] : margins[1]], sampling.keep, state, kept, low)
    length = subsample(ids[margins[1] :], sampling.keep, state, kept, high)
    outputs.noise_left[0] = 0
    predictions, first = 0, 0
    while first < length:
        end = first
        while end < length and kept[end] >= 0:
            end += 1
        for centre in range(first - reach, end + reach):
            entering, leaving = centre + reach, centre - reach
            if entering + _LEAD < length:
                prefetch_bag(inputs, max(kept[entering + _LEAD], 0))
            if entering < end:
                compose(inputs, kept[entering], window.batch.xs, _slot(window, entering))
                _remember(window, _slot(window, entering))
            if max(first, low) <= centre < min(end, high) and end - first > 1:
                prefetch_targets(outputs, max(kept[min(centre + _LEAD, length - 1)], 0))
                word = kept[centre]
                count = choose_context(sampling, centre, first, end, state, window.places)
                if architecture == SKIPGRAM:
                    _skipgram(window, count, outputs, word, rate, state)
                    predictions += count
                else:
                    mean = architecture == CBOW_MEAN
                    _cbow(window, count, outputs, word, rate, state, mean)
                    predictions += 1
            if leaving >= first:
                _take_change(window, _slot(window, leaving))
                spread(inputs, kept[leaving], -1.0, window.entered, _slot(window, leaving))
        first = end + 1
    return take_loss(window.batch), predictions


@cache
def window_kernel(width: int) -> Callable[..., tuple[float, int]]:
    """The kernel for rows of one width."""

    @kernel
    def train(
        ids: Ids,
        margins: tuple[int, int],
        architecture: int,
        sampling: Sampling,
        inputs: Inputs,
        outputs: Outputs,
        window: Window,
        rate: float,
        state: Array,
    ) -> tuple[float, int]:
        inputs, outputs, window = with_width((inputs, outputs, window), width)
        return _slide(ids, margins, architecture, sampling, inputs, outputs, window, rate, state)

    return train
