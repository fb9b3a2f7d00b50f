"""The SGD step of word2vec and fastText, under negative sampling or hierarchical softmax.

Both losses are logistic regressions on pairs of an input row x_j and a target row y_k, labelled s =
1 or s = -1. A step covers several words, so a pair may occur n times, and has the weight n * s:

    L = sum over j, k of n_jk ln(1 + exp(-s_jk x_j·y_k))
    g_jk = rate * n_jk * s_jk * sigmoid(-s_jk x_j·y_k)
    x_j += sum over k of g_jk y_k        y_k += sum over j of g_jk x_j

That is three small matrix products. They are taken a block of targets at a time, with the block in
registers, so each row is loaded once for many multiplications.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Counts, Floats
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import (
    LANES,
    Vector,
    clamp,
    first_lanes,
    fma,
    load,
    no_unroll,
    prefetch,
    registers,
    splat,
    store,
    total,
    totals,
)
from wordkiln.training.kernels.exp_log import exp, log
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import span_of

# Two vectors for each target of a block, and four more, must fit in the registers.
MAX_BLOCK = 8 if LANES == 16 else 5
_MAX_HEIGHT = 4


class Batch(NamedTuple):
    """One thread's working space for a step."""

    xs: Floats
    """The matrix that holds the input rows."""
    inputs: Counts
    """The offsets of the input rows in `xs`."""
    targets: Counts
    """The offsets of the target rows."""
    next_targets: Counts
    """The offsets of the next step's target rows. Prefetching them all at once would stall the
    processor, so this step prefetches a cache line at a time between its multiplications."""
    block: tuple[int, ...]
    """A dummy tuple as long as a block. Its length is part of its type, so loops over it unroll."""
    weights: Floats
    steps: Floats
    loss: Floats


def block_for(targets: int) -> int:
    """Return the block size that holds `targets` in the fewest equal blocks."""
    return -(-targets // -(-targets // MAX_BLOCK))


def new_batch(xs: Floats, rows: int, pairs: int, block: int) -> Batch:
    """Return a batch for at most `rows` inputs or targets, and at most `pairs` pairs."""
    inputs, targets, next_targets = np.zeros((3, rows + LANES), np.int64)
    weights, steps = new_rows(2, pairs + LANES * LANES)
    return Batch(
        xs, inputs, targets, next_targets, (0,) * block, weights, steps, new_rows(1, LANES)[0]
    )


@inline
def take_loss(batch: Batch) -> float:
    """Return the summed loss, and reset it to zero."""
    loss = float(total(load(batch.loss, 0)))
    store(batch.loss, 0, splat(0.0))
    return loss


@inline
def _scores_to_steps(batch: Batch, count: int, rate: float) -> None:
    """Replace the scores of `count` pairs with their g, and add up their loss."""
    loss = load(batch.loss, 0)
    for at in range(0, count, LANES):
        no_unroll()
        weights = load(batch.weights, at) * first_lanes(count - at)
        signs = clamp(weights, splat(-1.0), splat(1.0))
        odds = exp((splat(0.0) - signs) * load(batch.steps, at))
        store(batch.steps, at, splat(rate) * weights * odds / (odds + splat(1.0)))
        loss = fma(signs * weights, log(odds + splat(1.0)), loss)
    store(batch.loss, 0, loss)


@inline
def set_weights(batch: Batch, row: int, weights: Vector) -> None:
    """Set a row of weights, after those before it. Each block has a row for each input."""
    store(batch.weights, row * len(batch.block), weights)


@inline
def _score(batch: Batch, m: int, ys: Floats, y: Counts, row: int) -> None:
    """Write x·y for m inputs and a block of targets to the rows of `steps` from `row` on."""
    block = len(batch.block)
    height = min(LANES // block, _MAX_HEIGHT)  # This many inputs' scores fill a vector.
    for j in range(0, m, height):
        sums = registers(LANES, splat(0.0))
        for d in range(0, span_of(ys), LANES):
            for i in range(height):
                x = load(batch.xs, batch.inputs[np.uintp(j + i)] + d)
                for k in range(block):
                    sums[i * block + k] = fma(x, load(ys, y[k] + d), sums[i * block + k])
        store(batch.steps, (row + j) * block, totals(sums, 0))


@inline
def _update(batch: Batch, m: int, moves: int, ys: Floats, y: Counts, row: int, first: int) -> None:
    """Add g y to the inputs and g x to a block of targets, which may repeat a row."""
    xs, block = batch.xs, len(batch.block)
    for d in range(0, span_of(xs), LANES):
        before, change = registers(MAX_BLOCK, splat(0.0)), registers(MAX_BLOCK, splat(0.0))
        for k in range(block):
            before[k] = load(ys, y[k] + d)
            prefetch(ys, batch.next_targets[np.uintp(first + k)] + d)
        for j in range(m):
            no_unroll()
            at = batch.inputs[np.uintp(j)] + d
            x, moved = load(xs, at), load(xs, at + moves)
            for k in range(block):
                g = splat(batch.steps[np.uintp((row + j) * block + k)])
                moved, change[k] = fma(g, before[k], moved), fma(g, x, change[k])
            store(xs, at + moves, moved)
        for k in range(block):
            store(ys, y[k] + d, load(ys, y[k] + d) + change[k])


@inline
def descend(
    batch: Batch, m: int, moves: int, ys: Floats, start: int, end: int, rate: float
) -> None:
    """Step on m inputs and the targets from `start` to `end`.

    An input's change is added to the row `moves` numbers after it. Spare places in the last block
    repeat the last target, and must have no weight.
    """
    block, y = len(batch.block), registers(MAX_BLOCK, 0)
    for updating in range(2):
        row = 0
        for first in range(start, end, block):
            for k in range(block):
                y[k] = batch.targets[np.uintp(min(first + k, end - 1))]
            if updating:
                _update(batch, m, moves, ys, y, row, first)
            else:
                _score(batch, m, ys, y, row)
            row += m
        if not updating:
            _scores_to_steps(batch, row * block, rate)


@inline
def descend_on_pairs(batch: Batch, count: int, moves: int, ys: Floats, rate: float) -> None:
    """Take the step of `descend` on independent pairs: input q is paired only with target q."""
    xs, steps = batch.xs, batch.steps
    for first in range(0, count, LANES):
        for q in range(first, min(first + LANES, count)):
            no_unroll()
            x, y, products = batch.inputs[np.uintp(q)], batch.targets[np.uintp(q)], splat(0.0)
            for d in range(0, span_of(xs), LANES):
                products = fma(load(xs, x + d), load(ys, y + d), products)
            store(steps, first + (q - first) * LANES, products)
        sums = registers(LANES, splat(0.0))
        for lane in range(LANES):
            sums[lane] = load(steps, first + lane * LANES)
        store(steps, first, totals(sums, 0))
    _scores_to_steps(batch, count, rate)
    for q in range(count):
        no_unroll()
        x, y = batch.inputs[np.uintp(q)], batch.targets[np.uintp(q)]
        g, next_targets = splat(steps[np.uintp(q)]), batch.next_targets[np.uintp(q)]
        for d in range(0, span_of(xs), LANES):
            prefetch(ys, next_targets + d)
            before = load(ys, y + d)
            store(ys, y + d, fma(g, load(xs, x + d), before))
            store(xs, x + moves + d, fma(g, before, load(xs, x + moves + d)))
