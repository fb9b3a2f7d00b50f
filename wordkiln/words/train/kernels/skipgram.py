"""Skip-gram: predict a word from each word of its context, for a few neighbouring words at once.

These centre words share one reach (the reduced window size) and one draw of noise words, so that a
step is a small dense product.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, count_bits, first_lanes, load, no_unroll, splat, store
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import spanned, with_span
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.logistic import (
    Batch,
    block_for,
    descend,
    new_batch,
    set_weights,
    take_loss,
)
from wordkiln.words.train.kernels.sampling import Sampling, choose_contexts, subsample, word_at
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

_CENTRES = 3
# The inputs' updates to a target add up and would overshoot, so a wider context is taken in parts.
_WHOLE_CONTEXT, _PART = 14, 10
_PATH_BLOCK = 6 if LANES == 16 else 4
# Rows are fetched this many positions before they are needed.
_AHEAD = 6


class Workspace(NamedTuple):
    """One thread's working space."""

    window: Window
    batch: Batch
    masks: Counts
    """For each position within reach, a bit for each centre that it predicts."""
    input_masks: Counts
    """The same mask for each input of the batch."""
    signs: Floats


def new_space(
    window: int, dim: int, negative: int, depth: int, max_ids: int, hot: Floats
) -> Workspace:
    """`depth` is that of the Huffman tree, if there are no noise words."""
    ring = new_window(2 * window + _CENTRES, dim, max_ids, hot)
    block = block_for(negative + _CENTRES) if negative else _PATH_BLOCK
    rows = max(_WHOLE_CONTEXT, negative + _CENTRES, depth)
    batch = new_batch(ring.rows, rows, _WHOLE_CONTEXT * (depth + block), block)
    masks, input_masks = np.zeros((2, len(ring.rows)), np.int64)
    return Workspace(ring, batch, masks, input_masks, new_rows(1, depth + (LANES << _CENTRES))[0])


@inline
def _take_inputs(
    space: Workspace, first: int, part: tuple[int, int], wanted: int
) -> tuple[int, int]:
    """Batch the part of the context that predicts the centres whose bits are `wanted`.

    Returns the numbers of inputs and of predictions.
    """
    m = predictions = 0
    for i in range(part[0], part[1]):
        no_unroll()
        space.input_masks[np.uintp(m)] = mask = space.masks[np.uintp(i)] & wanted
        space.batch.inputs[np.uintp(m)] = slot_of(space.window, first + i)
        m += mask != 0
        predictions += count_bits(mask)
    return m, predictions


@inline
def _negative_sampling(
    space: Workspace, m: int, centre: int, centres: int, outputs: Outputs, rate: float, state: Array
) -> None:
    batch, kept, block = space.batch, space.window.kept, len(space.batch.block)
    negative = set_noise_targets(outputs, state, batch)
    for c in range(_CENTRES):
        batch.targets[np.uintp(negative + c)] = offset_of(outputs, word_at(kept, centre + c))
        following = word_at(kept, centre + centres + c)
        batch.next_targets[np.uintp(negative + c)] = offset_of(outputs, following)
    for first in range(0, negative + centres, block):
        # Row u of the signs gets the weights of an input whose mask is u.
        store(space.signs, 0, splat(0.0))
        for c in range(_CENTRES):
            own = negative + c - first
            weights = first_lanes(min(own + 1, block)) - first_lanes(min(own, block))
            weights = weights + noise_weights(
                outputs.noise, word_at(kept, centre + c), batch, first
            )
            for u in range(1 << c):
                store(space.signs, (u + (1 << c)) * LANES, load(space.signs, u * LANES) + weights)
        for j in range(m):
            no_unroll()
            set_weights(batch, j, load(space.signs, space.input_masks[np.uintp(j)] * LANES))
        descend(batch, m, 0, outputs.rows, first, min(first + block, negative + centres), rate)


@inline
def _hierarchical_softmax(
    space: Workspace, m: int, centre: int, outputs: Outputs, rate: float
) -> None:
    batch, kept, block = space.batch, space.window.kept, len(space.batch.block)
    prefetch_paths(outputs.tree, word_at(kept, centre + 2), word_at(kept, centre + 4))
    word, following = word_at(kept, centre), word_at(kept, centre + 1)
    length = add_path_targets(outputs, word, following, batch, 0, space.signs)
    for first in range(0, length, block):
        weights = load(space.signs, first) * first_lanes(min(length - first, block))
        for j in range(m):
            no_unroll()
            set_weights(batch, first // block * m + j, weights)
    descend(batch, m, 0, outputs.rows, 0, length, rate)


@cache
def skipgram_kernel(row_span: int, hierarchical: bool) -> Callable[..., tuple[float, int]]:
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
        window, kept = space.window, space.window.kept
        centre, high, length = subsample(ids, margins, sampling.keep, state, kept)
        if not hierarchical:
            start_noise(outputs.noise, state)
        oldest = newest = max(centre - sampling.window, 0)
        predictions = 0
        while centre < high:
            centres = min(_CENTRES, high - centre, int(kept.ends[np.uintp(centre)]) - centre)
            while newest < min(length, centre + centres + sampling.window):
                prefetch_input(window, inputs, word_at(kept, newest + _AHEAD))
                enter(window, inputs, newest)
                newest += 1
            first, count = choose_contexts(sampling, kept, centre, centres, state, space.masks)
            size = _WHOLE_CONTEXT if count <= _WHOLE_CONTEXT else _PART
            for start in range(0, count, size):
                part = start, min(start + size, count)
                # Noise words serve all of the centres at once, but each centre has its own path.
                for c in range(centres if hierarchical else 1):
                    m, made = _take_inputs(space, first, part, 1 << c if hierarchical else -1)
                    predictions += made
                    if hierarchical:
                        if m:
                            _hierarchical_softmax(space, m, centre + c, outputs, rate)
                    elif m:
                        _negative_sampling(space, m, centre, centres, outputs, rate, state)
            centre += centres
            while oldest < (centre - sampling.window if centre < high else newest):
                leave(window, inputs, oldest)
                oldest += 1
        return take_loss(space.batch), predictions

    return train
