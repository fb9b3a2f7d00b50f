"""CBOW: predict a word once, from the mean or the sum h of its context.

As in the original tools, the context's words then move so that h itself moves by one gradient step.

A step predicts a group of words, which share one reach (the reduced window size) and one draw of
noise words. They lie more than a window apart, so a context word still meets new noise words in
nearly every h that it is part of. The next step takes the words after them, until the block is
done.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, load, no_unroll, registers, splat, store
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import span_of, spanned, width_of, with_span
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.logistic import (
    Batch,
    block_for,
    descend,
    descend_on_pairs,
    new_batch,
    set_weights,
    take_loss,
)
from wordkiln.words.train.kernels.sampling import (
    Sampling,
    context_span,
    draw_reach,
    subsample,
    word_at,
)
from wordkiln.words.train.kernels.targets import (
    Outputs,
    add_path_targets,
    noise_weights,
    offset_of,
    prefetch_paths,
    set_noise_targets,
    start_noise,
)
from wordkiln.words.train.kernels.window import (
    Window,
    enter,
    leave,
    new_window,
    prefetch_input,
    slot_of,
)

MAX_GROUP = 12
# This many vectors of an h stay in registers while its context is walked.
_SUMS = 13


class Workspace(NamedTuple):
    """One thread's working space. The batch's matrix has a row for each h, and for its change."""

    window: Window
    batch: Batch
    centres: Counts
    """The positions that a step predicts. Its length is the size of a group."""
    mean: bool


def new_space(
    window: int,
    dim: int,
    negative: int,
    depth: int,
    max_ids: int,
    hot: Floats,
    group: int,
    mean: bool,
) -> Workspace:
    """`depth` is that of the Huffman tree, if there are no noise words."""
    ring = new_window(group * (window + 1) + 2 * window, dim, max_ids, hot)
    rows, block = max(group, negative, group * depth), block_for(max(negative, 1))
    batch = new_batch(new_rows(2 * group, dim), rows, group * max(block, depth), block)
    return Workspace(ring, batch, np.zeros(group, np.int64), mean)


@inline
def _gather(space: Workspace, j: int, centre: int, span: tuple[int, int]) -> None:
    """Compute the j-th h, and zero its update."""
    rows, hs, at = space.window.rows, space.batch.xs, 2 * j * width_of(space.batch.xs)
    share = splat(1 / (span[1] - span[0] - 1) if space.mean else 1.0)
    for start in range(0, span_of(hs), _SUMS * LANES):
        sums = registers(_SUMS, splat(0.0))
        for i in range(span[0], span[1] - 1):
            no_unroll()
            slot = slot_of(space.window, i + (i >= centre)) + start
            for k in range(_SUMS):
                if start + k * LANES < span_of(hs):
                    sums[k] = sums[k] + load(rows, slot + k * LANES)
        for k in range(_SUMS):
            if start + k * LANES < span_of(hs):
                store(hs, at + start + k * LANES, share * sums[k])
                store(hs, at + width_of(hs) + start + k * LANES, splat(0.0))


@inline
def _scatter(space: Workspace, j: int, centre: int, span: tuple[int, int]) -> None:
    """Add the update of the j-th h to its context's rows."""
    rows, hs, at = space.window.rows, space.batch.xs, (2 * j + 1) * width_of(space.batch.xs)
    share = splat(1.0 if space.mean else 1 / (span[1] - span[0] - 1))
    for start in range(0, span_of(hs), _SUMS * LANES):
        moves = registers(_SUMS, splat(0.0))
        for k in range(_SUMS):
            if start + k * LANES < span_of(hs):
                moves[k] = share * load(hs, at + start + k * LANES)
        for i in range(span[0], span[1] - 1):
            no_unroll()
            slot = slot_of(space.window, i + (i >= centre)) + start
            for k in range(_SUMS):
                if start + k * LANES < span_of(hs):
                    store(rows, slot + k * LANES, load(rows, slot + k * LANES) + moves[k])


@inline
def _negative_sampling(
    space: Workspace, m: int, ahead: int, outputs: Outputs, rate: float, state: Array
) -> None:
    batch, kept, width = space.batch, space.window.kept, width_of(space.batch.xs)
    for j in range(m):
        no_unroll()
        centre = space.centres[j]
        batch.inputs[j], batch.weights[j] = 2 * j * width, 1
        batch.targets[j] = offset_of(outputs, word_at(kept, centre))
        batch.next_targets[j] = offset_of(outputs, word_at(kept, centre + ahead))
    descend_on_pairs(batch, m, width, outputs.rows, rate)
    negative = set_noise_targets(outputs, state, batch)
    for first in range(0, negative, len(batch.block)):
        for j in range(m):
            no_unroll()
            word = word_at(kept, space.centres[j])
            set_weights(batch, j, noise_weights(outputs.noise, word, batch, first))
        descend(batch, m, width, outputs.rows, first, min(first + len(batch.block), negative), rate)


@inline
def _hierarchical_softmax(
    space: Workspace, m: int, ahead: int, outputs: Outputs, rate: float
) -> None:
    batch, kept, width = space.batch, space.window.kept, width_of(space.batch.xs)
    count = 0
    for j in range(m):
        no_unroll()
        word, following = word_at(kept, space.centres[j]), word_at(kept, space.centres[j] + ahead)
        start = count
        count = add_path_targets(outputs, word, following, batch, count, batch.weights)
        for q in range(start, count):
            no_unroll()
            batch.inputs[np.uintp(q)] = 2 * j * width
    descend_on_pairs(batch, count, width, outputs.rows, rate)


@cache
def cbow_kernel(row_span: int, hierarchical: bool) -> Callable[..., tuple[float, int]]:
    """Return the kernel that is specialised for one row span and one loss."""
    row_span = spanned(row_span)

    @kernel
    def train(
        ids: Ids,
        margins: tuple[int, int],
        sampling: Sampling,
        inputs: Inputs,
        outputs: Outputs,
        space: Workspace,
        rate: float,
        state: Array,
    ) -> tuple[float, int]:
        """Train on a chunk of text; return the summed loss and the number of predictions.

        Only `ids[margins[0]:margins[1]]` are predicted. The rest is there as their context.
        """
        inputs, outputs, space = with_span((inputs, outputs, space), row_span)
        window, kept, stride = space.window, space.window.kept, sampling.window + 1
        block_size = len(space.centres) * stride
        low, high, length = subsample(ids, margins, sampling.keep, state, kept)
        if not hierarchical:
            start_noise(outputs.noise, state)
        oldest = newest = max(low - sampling.window, 0)
        predictions = 0
        for start in range(low, high, block_size):
            end = min(start + block_size, high)
            while newest < min(length, end + sampling.window):
                enter(window, inputs, newest)
                newest += 1
            for first in range(start, min(start + stride, end)):
                reach, m = draw_reach(sampling, state), 0
                for centre in range(first, end, stride):
                    prefetch_input(
                        window, inputs, word_at(kept, centre + block_size + sampling.window)
                    )
                    if hierarchical:
                        later = word_at(kept, centre + 2 * block_size)
                        prefetch_paths(outputs.tree, word_at(kept, centre + block_size), later)
                    span = context_span(kept, centre, 1, reach)
                    if span[1] - span[0] > 1:
                        _gather(space, m, centre, span)
                        space.centres[m] = centre
                        m += 1
                # The words of the next step lie this far on.
                ahead = 1 if first + 1 < start + stride else block_size - sampling.window
                if hierarchical:
                    _hierarchical_softmax(space, m, ahead, outputs, rate)
                else:
                    _negative_sampling(space, m, ahead, outputs, rate, state)
                for j in range(m):
                    no_unroll()
                    _scatter(
                        space, j, space.centres[j], context_span(kept, space.centres[j], 1, reach)
                    )
                predictions += m
            while oldest < (end - sampling.window if end < high else newest):
                leave(window, inputs, oldest)
                oldest += 1
        return take_loss(space.batch), predictions

    return train
