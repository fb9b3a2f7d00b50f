"""Slide a window over the text, and predict the words from their contexts, two at a time.

Skip-gram predicts a word from each word of its context. CBOW predicts it once, from the context's
mean or sum h. As in the original tools, the context's words then move so that h itself moves by
one gradient step.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Array, Counts, Floats, Ids
from wordkiln.native.jit import inline, kernel
from wordkiln.native.simd import LANES, fma, load, registers, splat, store
from wordkiln.training.kernels.bags import Inputs, compose, prefetch_bag, spread
from wordkiln.training.kernels.logistic import Batch, new_batch, take_loss
from wordkiln.training.kernels.rows import add_row, new_rows, set_row
from wordkiln.training.kernels.sampling import Sampling, choose_contexts, subsample
from wordkiln.training.kernels.targets import Outputs, predict, prefetch_paths, start_noise
from wordkiln.training.kernels.widths import span_of, width_of, with_span

SKIPGRAM, CBOW_MEAN, CBOW_SUM = range(3)
# Rows are fetched this many positions before they are needed.
_LEAD = 4
# CBOW holds this many vectors of each h in registers, which hides the latency of the additions.
_SUMS = 7 if LANES == 16 else 5


class Window(NamedTuple):
    """One thread's working space.

    The batch's matrix is a ring of `mask` + 1 rows, for the words in the window, and two more rows
    for CBOW's h. `entered` has each of those rows as it was before training.
    """

    batch: Batch
    entered: Floats
    mask: int
    kept: Ids
    """The piece of text, after subsampling."""
    slots: Counts
    """The offsets of the contexts' rows; CBOW keeps those of its two h at the end."""
    users: Counts
    """Which of the two centres use each of those rows."""
    shares: Floats
    """CBOW: each row's share in the first h and in the second."""


def new_window(window: int, dim: int, max_targets: int, max_ids: int) -> Window:
    span = 2 * window + 2
    ring = 1 << (span - 1).bit_length()
    return Window(
        new_batch(new_rows(ring + 2, dim), max_targets),
        entered=new_rows(ring + 2, dim),
        mask=ring - 1,
        kept=np.zeros(max_ids, np.int32),
        slots=np.zeros(span + 2, np.int64),
        users=np.zeros(span + 2, np.int64),
        shares=np.zeros(2 * span, np.float32),
    )


@inline
def _slot(window: Window, position: int) -> int:
    return (position & window.mask) * int(width_of(window.entered))


@inline
def _word_at(kept: Ids, position: int) -> int:
    """Past the text's end, or at a document's, some word that is safe to fetch."""
    return int(max(kept[np.uintp(min(position, len(kept) - 1))], 0))


@inline
def _enter(window: Window, inputs: Inputs, position: int) -> None:
    slot = _slot(window, position)
    compose(inputs, window.kept[position], window.batch.xs, slot)
    set_row(window.entered, slot, 1.0, window.batch.xs, slot)


@inline
def _leave(window: Window, inputs: Inputs, position: int) -> None:
    slot = _slot(window, position)
    add_row(window.entered, slot, -1.0, window.batch.xs, slot)
    spread(inputs, window.kept[position], -1.0, window.entered, slot)


@inline
def _gather(window: Window, count: int, mean: bool) -> tuple[float, float]:
    """Make the two h, as the last two slots; return what turns a row's share into its step."""
    xs, users, shares = window.batch.xs, window.users, window.shares
    size_a = size_b = 0
    for j in range(count):
        size_a += users[j] & 1
        size_b += users[j] >> 1
    scale_a, scale_b = 1 / max(size_a, 1), 1 / max(size_b, 1)
    for j in range(count):
        shares[2 * j] = (users[j] & 1) * (scale_a if mean else 1.0)
        shares[2 * j + 1] = (users[j] >> 1) * (scale_b if mean else 1.0)
    a, b = (window.mask + 1) * width_of(xs), (window.mask + 2) * width_of(xs)
    window.slots[-2], window.slots[-1] = a, b
    users[-2], users[-1] = size_a > 0, 2 * (size_b > 0)
    for start in range(0, span_of(xs), _SUMS * LANES):
        sums_a, sums_b = registers(_SUMS, splat(0.0)), registers(_SUMS, splat(0.0))
        # Past the row's end, its last vector is summed again.
        places = registers(_SUMS, 0)
        for k in range(_SUMS):
            places[k] = min(start + k * LANES, span_of(xs) - LANES)
        for j in range(count):
            share_a, share_b = splat(shares[2 * j]), splat(shares[2 * j + 1])
            for k in range(_SUMS):
                x = load(xs, window.slots[j] + places[k])
                sums_a[k], sums_b[k] = fma(share_a, x, sums_a[k]), fma(share_b, x, sums_b[k])
        for k in range(_SUMS):
            for matrix in (xs, window.entered):
                store(matrix, a + places[k], sums_a[k])
                store(matrix, b + places[k], sums_b[k])
    return (float(size_a), float(size_b)) if mean else (scale_a, scale_b)


@inline
def _scatter(window: Window, count: int, steps: tuple[float, float]) -> None:
    """Pass the change of each h on to the rows that made it."""
    xs, a, b = window.batch.xs, window.slots[-2], window.slots[-1]
    for start in range(0, span_of(xs), _SUMS * LANES):
        moves_a, moves_b = registers(_SUMS, splat(0.0)), registers(_SUMS, splat(0.0))
        for k in range(_SUMS):
            d = start + k * LANES
            if d < span_of(xs):
                moves_a[k] = splat(steps[0]) * (load(xs, a + d) - load(window.entered, a + d))
                moves_b[k] = splat(steps[1]) * (load(xs, b + d) - load(window.entered, b + d))
        for j in range(count):
            at = window.slots[j]
            share_a, share_b = splat(window.shares[2 * j]), splat(window.shares[2 * j + 1])
            for k in range(_SUMS):
                d = start + k * LANES
                if d < span_of(xs):
                    x = fma(share_a, moves_a[k], load(xs, at + d))
                    store(xs, at + d, fma(share_b, moves_b[k], x))


@inline
def _train_document(
    span: tuple[int, int],
    centres: tuple[int, int],
    architecture: int,
    sampling: Sampling,
    inputs: Inputs,
    outputs: Outputs,
    window: Window,
    rate: float,
    state: Array,
) -> int:
    """Predict the positions in the range `centres`, from contexts inside the range `span`."""
    kept = window.kept
    oldest = newest = max(span[0], centres[0] - sampling.window)
    predictions = 0
    for centre in range(centres[0], centres[1], 2):
        while newest < min(span[1], centre + 2 + sampling.window):
            later = _word_at(kept, newest + _LEAD)
            prefetch_bag(inputs, later)
            prefetch_paths(outputs, kept[newest], later)
            _enter(window, inputs, newest)
            newest += 1
        n = min(2, centres[1] - centre)
        first, count = choose_contexts(sampling, centre, n, span, state, window.users)
        for j in range(len(window.slots)):
            window.slots[j] = _slot(window, first + j)
        low, high, steps = 0, count, (0.0, 0.0)
        if architecture != SKIPGRAM:
            steps = _gather(window, count, architecture == CBOW_MEAN)
            low, high = len(window.slots) - 2, len(window.slots)
        following = _word_at(kept, centre + 2), _word_at(kept, centre + 3)
        words = _word_at(kept, centre), _word_at(kept, centre + n - 1), following[0], following[1]
        slots, users = window.slots[low:high], window.users[low:high]
        predictions += predict(outputs, words, window.batch, slots, users, rate, state)
        if architecture != SKIPGRAM:
            _scatter(window, count, steps)
        while oldest < (centre + 2 - sampling.window if centre + 2 < centres[1] else newest):
            _leave(window, inputs, oldest)
            oldest += 1
    return predictions


@cache
def window_kernel(row_span: int) -> Callable[..., tuple[float, int]]:
    """The kernel for rows of one span."""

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
        """Train on a piece of text; return the summed loss and the number of predictions.

        Only `ids[margins[0]:margins[1]]` are predicted. The rest is there as their context.
        """
        inputs, outputs, window = with_span((inputs, outputs, window), row_span)
        kept = window.kept
        low = subsample(ids[: margins[0]], sampling.keep, state, kept, 0)
        high = subsample(ids[margins[0] : margins[1]], sampling.keep, state, kept, low)
        length = subsample(ids[margins[1] :], sampling.keep, state, kept, high)
        start_noise(outputs, state)
        predictions = first = 0
        for end in range(length + 1):
            if end == length or kept[end] < 0:
                span, centres = (first, end), (max(first, low), min(end, high))
                predictions += _train_document(
                    span, centres, architecture, sampling, inputs, outputs, window, rate, state
                )
                first = end + 1
        return take_loss(window.batch), predictions

    return train
