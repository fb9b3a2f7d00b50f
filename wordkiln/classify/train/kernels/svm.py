"""Linear support vector machines, one for each label, trained 16 labels at a time.

With y = +1 for the label's own rows and -1 for the others, each minimises

    sum_f w_f² / 2 v_f  +  sum_i max(0, 1 - y_i (w·x_i + o))² / 2 r_i

where v is each feature's variance, o an offset, and r a ridge that depends on y. The solution is
w = v sum_i a_i y_i x_i for some duals a >= 0, and the best a_i, given the others, is

    a_i + (1 - y_i (w·x_i + o) - r_i a_i) / (sum_f v_f x_if² + r_i),  or else 0

(dual coordinate descent; Hsieh et al. 2008). So there is no learning rate. A feature's 16 weights
are one cache line. The features are the terms, then the character n-grams, then the dense columns.
"""

from typing import Any, NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, fma, load, prefetch_read, registers, splat, store
from wordkiln.training.kernels.widths import LINE

_VECTORS = LINE // LANES
_AHEAD = 2


class Inputs(NamedTuple):
    """The feature matrix: row i has `values` at its `terms`, followed by `dense[i]`.

    Each term is a feature. Word w, the term `first_word + w`, also adds `shares` to the features of
    its character n-grams, `grams`.
    """

    bounds: Counts
    terms: Ids
    values: Floats
    first_word: int
    gram_bounds: Counts
    grams: Ids
    shares: Floats
    dense: Floats


@inline
def _add_line(sums: Any, factor: float, weights: Floats, feature: int) -> None:
    for part in range(_VECTORS):
        sums[part] = fma(splat(factor), load(weights, feature * LINE + part * LANES), sums[part])


@inline
def _move_line(weights: Floats, feature: int, factor: float, steps: Floats) -> None:
    for part in range(_VECTORS):
        at = feature * LINE + part * LANES
        store(weights, at, fma(splat(factor), load(steps, part * LANES), load(weights, at)))


@inline
def span(bounds: Counts, item: int) -> range:
    """Return an item's range of indices, unsigned so that Numba adds no negative-index check."""
    return range(np.uint64(bounds[np.uint64(item)]), np.uint64(bounds[np.uint64(item + 1)]))


@inline
def add_term(sums: Any, factor: Any, inputs: Inputs, weights: Floats, term: int) -> None:
    _add_line(sums, factor, weights, term)
    if term >= inputs.first_word:
        gram_sums = registers(_VECTORS, splat(0.0))
        for at in span(inputs.gram_bounds, term - inputs.first_word):
            _add_line(gram_sums, inputs.shares[at], weights, inputs.grams[at])
        for part in range(_VECTORS):
            sums[part] = fma(splat(factor), gram_sums[part], sums[part])


@inline
def _score(inputs: Inputs, weights: Floats, row: int, scores: Floats, at: int) -> None:
    sums, more = registers(_VECTORS, splat(0.0)), registers(_VECTORS, splat(0.0))
    for entry in span(inputs.bounds, row):
        add_term(sums, inputs.values[entry], inputs, weights, inputs.terms[entry])
    dense = inputs.dense[row]
    first = len(weights) - len(dense)
    for column in range(0, len(dense), 2):
        _add_line(sums, dense[column], weights, first + column)
        _add_line(more, dense[column + 1], weights, first + column + 1)
    for part in range(_VECTORS):
        store(scores, at + part * LANES, sums[part] + more[part])


@inline
def _update(inputs: Inputs, weights: Floats, variances: Floats, row: int, steps: Floats) -> None:
    for entry in span(inputs.bounds, row):
        term, value = inputs.terms[entry], inputs.values[entry]
        _move_line(weights, term, value * variances[np.uint64(term)], steps)
        if term >= inputs.first_word:
            for at in span(inputs.gram_bounds, term - inputs.first_word):
                gram = inputs.grams[at]
                factor = value * inputs.shares[at] * variances[np.uint64(gram)]
                _move_line(weights, gram, factor, steps)
    dense = inputs.dense[row]
    for column in range(len(dense)):
        _move_line(weights, len(weights) - len(dense) + column, dense[column], steps)


@inline
def _prefetch(inputs: Inputs, weights: Floats, later: int, following: int) -> None:
    """Prefetch the terms of the row `later` and the weights of the row `following`."""
    for at in range(inputs.bounds[later], inputs.bounds[later + 1] + LINE - 1, LINE):
        prefetch_read(inputs.terms, at)
        prefetch_read(inputs.values, at)
    for entry in span(inputs.bounds, following):
        prefetch_read(weights, inputs.terms[entry] * LINE)


class Problem(NamedTuple):
    variances: Floats
    """The variances of the sparse features. A dense column's variance is 1."""
    squares: Floats
    """Each row's sum of v x²."""
    targets: Array
    """Each row's bit mask of the labels that it has, among these 16."""
    offsets: Floats
    ridges: Floats
    """The ridge for negative rows, and the ridge for positive rows."""
    tolerance: np.float32
    """A dual variable is not updated if its slope is smaller than this."""


@kernel
def descend(
    inputs: Inputs, problem: Problem, order: Counts, weights: Floats, duals: Floats, active: Array
) -> float:
    """Run coordinate descent on the rows in `order`. Return about twice the dual objective's gain.

    A row is `active` afterwards if any of its duals is above 0. `dense` has an even width.
    """
    scores, steps = np.empty(LINE, np.float32), np.empty(LINE, np.float32)
    zero, one, gain = np.float32(0), np.float32(1), 0.0
    (others, own), last = problem.ridges, len(order) - 1
    for visit, row in enumerate(order):
        later = order[min(visit + _AHEAD, last)]
        prefetch_read(duals, later * LINE)
        _prefetch(inputs, weights, later, order[min(visit + 1, last)])
        _score(inputs, weights, row, scores, 0)
        line, targets, square = duals[row], np.int32(problem.targets[row]), problem.squares[row]
        gained = dual_sum = zero
        for lane in range(LINE):
            is_own = targets >> lane & 1
            sign, ridge = (one, own) if is_own else (-one, others)
            slope = one - sign * (scores[lane] + problem.offsets[lane]) - ridge * line[lane]
            step = max(slope / (square + ridge), -line[lane])
            step = step if abs(slope) > problem.tolerance else zero
            line[lane] += step
            steps[lane] = sign * step
            gained += step * slope
            dual_sum += line[lane]
        active[row] = dual_sum > 0
        if gained > 0:
            gain += float(gained)
            _update(inputs, weights, problem.variances, row, steps)
    return gain


@kernel
def score_rows(inputs: Inputs, weights: Floats, rows: Counts) -> Floats:
    scores = np.empty((len(rows), LINE), np.float32)
    for at, row in enumerate(rows):
        _score(inputs, weights, row, scores, at * LINE)
    return scores
