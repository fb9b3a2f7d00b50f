"""The step that word2vec and fastText take, under either fast loss.

Both losses ask input rows x_j to say yes (s = 1) or no (s = -1) to target rows y_k. A step holds
the questions of two neighbouring words, so a question is asked n = 0, 1 or 2 times:

    L = sum over j, k of n_jk ln(1 + exp(-s_jk x_j·y_k))
    g_jk = rate * n_jk * s_jk * sigmoid(-s_jk x_j·y_k)
    x_j += sum over k of g_jk y_k        y_k += sum over j of g_jk x_j

That is three small matrix products. They are taken a block of targets at a time, with the block in
registers, so each row is loaded once for many multiplications.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Counts, Floats
from wordkiln.native.jit import inline
from wordkiln.native.simd import (
    LANES,
    clamp,
    fma,
    frexp,
    load,
    load_halves,
    prefetch,
    registers,
    splat,
    store,
    totals,
)
from wordkiln.training.kernels.elementary import exp
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import span_of

# The most inputs in one step. Their pulls on a target add up, so many more would overshoot.
MAX_INPUTS = 12
# Each input has this many slots for a block's scores, and then for its g: two inputs to a vector.
SLOTS = LANES // 2
# Targets in a block: two vectors for each, and three more, must fit in the registers. A shorter
# block takes a last few; the sizes waste nothing on the 7 targets of the default settings.
_BLOCK, _SHORT_BLOCK = (7, 4) if LANES == 16 else (4, 3)
_FIRST_ONES = np.tri(SLOTS + 1, SLOTS, -1, np.float32).ravel()  # Row n starts with n ones.


class Batch(NamedTuple):
    """One thread's working space for a step."""

    xs: Floats
    """The matrix that holds the input rows."""
    inputs: Counts
    """Their offsets in it."""
    asked: Counts
    """For each input, the offset in `signs` of its row of n * s. Row 0 asks nothing."""
    targets: Counts
    """The offsets of the target rows."""
    coming: Counts
    """The offsets of rows that the next step needs. Asked for all at once, they would stall the
    processor, so this step fetches them a line at a time between its multiplications."""
    signs: Floats
    steps: Floats
    loss: Floats
    """A sum of logarithms is the logarithm of a product, which is far cheaper to keep. These are
    each lane's product, as mantissas and then exponents."""


def new_batch(xs: Floats, max_targets: int) -> Batch:
    return Batch(
        xs,
        inputs=np.zeros(MAX_INPUTS, np.int64),
        asked=np.zeros(MAX_INPUTS + 1, np.int64),
        targets=np.zeros(max_targets, np.int64),
        coming=np.zeros(max_targets + SLOTS, np.int64),
        signs=np.zeros(4 * (max_targets + SLOTS), np.float32),
        steps=new_rows(1, MAX_INPUTS * SLOTS)[0],
        loss=np.repeat(np.array([1, 0], np.float32), LANES),
    )


@inline
def take_loss(batch: Batch) -> float:
    """The summed loss since the last call."""
    loss = 0.0
    for lane in range(LANES):
        mantissa, exponent = np.float64(batch.loss[lane]), np.float64(batch.loss[LANES + lane])
        loss += math.log(mantissa) + exponent * math.log(2)
        batch.loss[lane], batch.loss[LANES + lane] = 1, 0
    return loss


@inline
def _scores_to_steps(batch: Batch, m: int, first: int, count: int, rate: float) -> None:
    """Turn the scores of m inputs and `count` targets into their g, and add up their loss."""
    product, exponents = load(batch.loss, 0), load(batch.loss, LANES)
    present = load_halves(_FIRST_ONES, count * SLOTS, count * SLOTS)
    for j in range(0, m, 2):
        rows = batch.asked[np.uintp(j)] + first, batch.asked[np.uintp(j + 1)] + first
        weight = load_halves(batch.signs, rows[0], rows[1]) * present
        sign = clamp(weight, splat(-1.0), splat(1.0))
        odds = exp((splat(0.0) - sign) * load(batch.steps, j * SLOTS))
        store(batch.steps, j * SLOTS, splat(rate) * weight * odds / (odds + splat(1.0)))
        once = fma(sign * sign, odds, splat(1.0))
        twice = fma((weight - sign) * sign, odds, splat(1.0))
        product, exponent = frexp(product * once * twice)
        exponents = exponents + exponent
    store(batch.loss, 0, product)
    store(batch.loss, LANES, exponents)


def _scorer(height: int, block: int) -> Callable[..., None]:
    @inline
    def score(xs: Floats, inputs: Counts, j: int, ys: Floats, y: Counts, scores: Floats) -> None:
        """x·y for `height` inputs from the j-th, and a block of targets."""
        sums = registers(LANES, splat(0.0))
        for d in range(0, span_of(xs), LANES):
            for i in range(height):
                x = load(xs, inputs[np.uintp(j + i)] + d)
                for k in range(block):
                    sums[i * SLOTS + k] = fma(x, load(ys, y[k] + d), sums[i * SLOTS + k])
        store(scores, j * SLOTS, totals(sums, 0))

    return score


def _updater(block: int) -> Callable[..., None]:
    @inline
    def update(batch: Batch, m: int, ys: Floats, y: Counts, first: int) -> None:
        """Add g y to the inputs and g x to a block of targets, which may repeat a row."""
        xs, inputs, steps = batch.xs, batch.inputs, batch.steps
        for d in range(0, span_of(xs), LANES):
            before, change = registers(block, splat(0.0)), registers(block, splat(0.0))
            for k in range(block):
                before[k] = load(ys, y[k] + d)
                prefetch(ys, batch.coming[np.uintp(first + k)] + d)
            for j in range(m):
                at = inputs[j] + d
                x = load(xs, at)
                moved = registers(2, x)  # In two sums, so that each waits less for the last.
                for k in range(block):
                    g = splat(steps[np.uintp(j * SLOTS + k)])
                    moved[k % 2] = g * before[k] if k == 1 else fma(g, before[k], moved[k % 2])
                    change[k] = fma(g, x, change[k])
                store(xs, at, moved[0] + moved[1])
            for k in range(block):
                store(ys, y[k] + d, load(ys, y[k] + d) + change[k])

    return update


def _stepper(block: int) -> Callable[..., None]:
    score_two, score_one, update = _scorer(2, block), _scorer(1, block), _updater(block)

    @inline
    def step(batch: Batch, m: int, ys: Floats, first: int, count: int, rate: float) -> None:
        """Step on `count` targets; spare places in the block repeat the last, with n = 0."""
        y = registers(block, 0)
        for k in range(block):
            y[k] = batch.targets[np.uintp(first + min(k, count - 1))]
        for j in range(0, m - 1, 2):
            score_two(batch.xs, batch.inputs, j, ys, y, batch.steps)
        if m % 2:
            score_one(batch.xs, batch.inputs, m - 1, ys, y, batch.steps)
        _scores_to_steps(batch, m, first, count, rate)
        if m == 2:  # As CBOW always has. A constant lets the compiler unroll the whole update.
            update(batch, 2, ys, y, first)
        else:
            update(batch, m, ys, y, first)

    return step


_step_on_block, _step_on_short_block = _stepper(_BLOCK), _stepper(_SHORT_BLOCK)


@inline
def descend(batch: Batch, m: int, ys: Floats, count: int, rate: float) -> None:
    """Take the step for a batch's first m inputs and `count` targets."""
    batch.asked[m] = 0
    for first in range(0, count, _BLOCK):
        if count - first > _SHORT_BLOCK:
            _step_on_block(batch, m, ys, first, min(count - first, _BLOCK), rate)
        else:
            _step_on_short_block(batch, m, ys, first, count - first, rate)
