"""The neural language model's step on a mini-batch.

A row of x is the vectors of a window's words, end to end. With g from `softmax.py`:

    h = tanh(x Wᵀ)                 scores = y hᵀ
    a = (gᵀ y) * (1 - h²)          -dL/dy = g h        -dL/dW = aᵀ x        -dL/dx = a W

Dropout multiplies x, and so its gradient, by a mask of 0 and 1 / (1 - dropout).
A bias is the weight of a constant 1: x has one after its last word, and h after its last unit.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, load, splat, store
from wordkiln.training.kernels.exp_log import exp
from wordkiln.training.kernels.layers import Layer, fetch_row, step_row
from wordkiln.training.kernels.products import multiply, transpose
from wordkiln.training.kernels.rng import draw_below
from wordkiln.training.kernels.rows import new_rows, prefetch_row
from wordkiln.training.kernels.softmax import Softmax, new_softmax, softmax_errors
from wordkiln.words.train.kernels.candidates import Candidates, Proposal, choose_candidates

# Rows are prefetched this many iterations before they are needed.
_AHEAD = 4
_MASKS = 4096


class Layers(NamedTuple):
    inputs: Layer
    hidden: Layer
    """W, with a row for each unit."""
    outputs: Layer
    """y, with a row for each word."""


class Workspace(NamedTuple):
    """One thread's working space. A `neg_grads` is minus the gradient of the loss."""

    xs: Floats
    x_neg_grads: Floats
    hs: Floats
    h_neg_grads: Floats
    ys: Floats
    """The candidates' rows, and later their negative gradients."""
    w_columns: Floats
    w_neg_grads: Floats
    mask_starts: Counts
    """Example e's dropout mask is the part of one long random mask that starts here."""
    candidates: Candidates
    softmax: Softmax


def new_space(layers: Layers, batch: int, candidates: Candidates) -> Workspace:
    (units, x_width), words = layers.hidden.rows.shape, len(candidates.words)
    softmax = new_softmax(batch, units + 1, words, batch)
    softmax.examples[:] = np.arange(batch)
    return Workspace(
        xs=new_rows(batch, x_width),
        x_neg_grads=new_rows(batch, x_width),
        hs=new_rows(batch, units + 1),
        h_neg_grads=new_rows(batch, units + 1),
        ys=new_rows(words, units + 1),
        w_columns=new_rows(x_width, units + 1),
        w_neg_grads=new_rows(units, x_width),
        mask_starts=np.zeros(batch, np.int64),
        candidates=candidates,
        softmax=softmax,
    )


def new_mask(layers: Layers, dropout: float, seed: int) -> Floats:
    is_kept = np.random.default_rng(seed).random(_MASKS + layers.hidden.rows.shape[1]) >= dropout
    return np.asarray(is_kept / (1 - dropout), np.float32)


@inline
def _dropout(rows: Floats, mask: Floats, starts: Counts) -> None:
    width = rows.shape[1]
    for e in range(len(rows)):
        start = starts[e]
        for d in range(0, width, LANES):
            store(rows, e * width + d, load(rows, e * width + d) * load(mask, start + d))


@inline
def _forward(layers: Layers, windows: Ids, mask: Floats, space: Workspace) -> None:
    """Fill in x and h."""
    (m, window), width = windows.shape, layers.inputs.rows.shape[1]
    xs, hs = space.xs[:m], space.hs[:m]
    for e in range(m):
        for j in range(window):
            prefetch_row(layers.inputs.rows, windows[min(e + _AHEAD, m - 1), j] * width)
            fetch_row(layers.inputs, windows[e, j], xs, e * xs.shape[1] + j * width)
    _dropout(xs, mask, space.mask_starts)
    for e in range(m):
        xs[e, window * width] = 1
    transpose(space.w_columns, layers.hidden.rows)
    multiply(hs, xs, space.w_columns, False)
    for at in range(0, hs.size, LANES):
        odds = exp(splat(2.0) * load(hs, at))
        store(hs, at, (odds - splat(1.0)) / (odds + splat(1.0)))
    for e in range(m):
        hs[e, len(layers.hidden.rows)] = 1


@inline
def _fetch_outputs(layers: Layers, words: Counts, proposal: Proposal, ys: Floats) -> None:
    width, bias = ys.shape[1], len(layers.hidden.rows)
    for i, word in enumerate(words):
        prefetch_row(layers.outputs.rows, words[min(i + _AHEAD, len(words) - 1)] * width)
        fetch_row(layers.outputs, word, ys, i * width)
        ys[i, bias] -= proposal.log_chances[word]


@inline
def _backward(
    layers: Layers, windows: Ids, words: Counts, mask: Floats, space: Workspace, rate: float
) -> None:
    """Take the step, once the softmax holds g."""
    (m, window), width = windows.shape, layers.inputs.rows.shape[1]
    hs, neg_grads, ys = space.hs[:m], space.h_neg_grads[:m], space.ys[: len(words)]
    multiply(neg_grads, space.softmax.errors.T, ys, False)
    for at in range(0, hs.size, LANES):
        store(neg_grads, at, load(neg_grads, at) * (splat(1.0) - load(hs, at) * load(hs, at)))
    multiply(ys, space.softmax.errors, hs, False)
    for i, word in enumerate(words):
        step_row(layers.outputs, word, ys, i * ys.shape[1], rate)
    multiply(space.x_neg_grads[:m], neg_grads, layers.hidden.rows, False)
    _dropout(space.x_neg_grads[:m], mask, space.mask_starts)
    for e in range(m):
        for j in range(window):
            at = e * space.xs.shape[1] + j * width
            step_row(layers.inputs, windows[e, j], space.x_neg_grads, at, rate)
    multiply(space.w_neg_grads, neg_grads.T, space.xs[:m], False)
    for unit in range(len(space.w_neg_grads)):
        step_row(layers.hidden, unit, space.w_neg_grads, unit * space.xs.shape[1], rate)


@kernel
def train_batches(
    windows: Ids,
    targets: Ids,
    layers: Layers,
    proposal: Proposal,
    mask: Floats,
    space: Workspace,
    rate: float,
    state: Array,
) -> float:
    """Train on some examples, a batch at a time, and return their summed loss."""
    loss = 0.0
    for first in range(0, len(targets), len(space.xs)):
        m = min(len(space.xs), len(targets) - first)
        count = choose_candidates(proposal, targets[first : first + m], state, space.candidates)
        words = space.candidates.words[:count]
        for e in range(m):
            space.softmax.targets[e] = space.candidates.places[targets[first + e]]
            space.mask_starts[e] = draw_below(state, _MASKS)
        _forward(layers, windows[first : first + m], mask, space)
        _fetch_outputs(layers, words, proposal, space.ys)
        loss += softmax_errors(space.softmax, m, space.hs[:m], space.ys[: len(words)], 1.0)
        _backward(layers, windows[first : first + m], words, mask, space, rate)
    return loss
