"""The support vector machines of a classifier, for one set of rows and 16 labels at a time."""

from dataclasses import dataclass
from threading import Event
from typing import Self

import numpy as np

from wordkiln.classify.train.kernels.label_counts import divergences, row_squares
from wordkiln.classify.train.kernels.svm import Inputs, Problem, descend
from wordkiln.jit.arrays import Counts, Floats, Ids
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import LINE

# A feature's variance grows with what it says about the labels: (divergence + floor) ** power.
_FLOOR, _POWER = 0.02, 0.65
# The cost of a negative row, relative to a positive row, of which there are fewer.
_NEGATIVE_COST = 0.5
_TOLERANCE = 0.03
# Training has converged once a pass gains less than this fraction of the total gain.
_CONVERGED = 0.004
# Rows with no dual above 0 are visited only once in this many passes (shrinking).
_FULL_PASS_EVERY = 3
_ROWS_PER_CALL = 20_000


@dataclass(frozen=True)
class Machines:
    """The data that all labels' machines share when they learn from the same rows."""

    inputs: Inputs
    rows: Counts
    members: Counts
    """Label l has the rows `members[label_bounds[l]:label_bounds[l + 1]]`."""
    label_bounds: Counts
    variances: Floats
    squares: Floats

    @classmethod
    def prepare(
        cls,
        inputs: Inputs,
        variances: Floats,
        learned: Counts,
        rows: Counts,
        labels: Ids,
        label_count: int,
    ) -> Self:
        """`learned` has the rows to learn from. `rows` and `labels` pair them with their labels."""
        members = rows[np.argsort(labels.astype(np.uint16), kind="stable")]
        bounds = np.append(0, np.cumsum(np.bincount(labels, minlength=label_count)))
        # The more labels there are, the more rows it takes to say something about them.
        smoothing = min(max(label_count**0.5 / 3, 0.7), 4.0)
        # The rows with no label are one more class, or a feature could say nothing about them.
        classes = np.append(members, learned[~np.isin(learned, rows, kind="table")])
        class_bounds = np.append(bounds, len(classes))
        divergence = divergences(inputs, len(variances), class_bounds, classes, smoothing)
        variances = variances * (np.maximum(divergence, 0) + np.float32(_FLOOR)) ** np.float32(
            _POWER
        )
        squares = row_squares(inputs, variances, learned)
        mean = squares[learned].mean() or np.float32(1)
        squares = squares / mean + np.einsum("ij,ij->i", inputs.dense, inputs.dense)
        return cls(inputs, learned, members, bounds, variances / mean, squares)

    def offsets(self, block: int) -> Floats:
        """Return a block's offsets: the mean of all targets, so that few negative rows need a dual.

        A label's own mean would count against the rare labels. A spare lane has -1, and never
        moves.
        """
        labels, offsets = len(self.label_bounds) - 1, np.full(LINE, -1, np.float32)
        offsets[: labels - block * LINE] += 2 * len(self.members) / (labels * len(self.rows))
        return offsets

    def learn(
        self, block: int, cost: float, epochs: int, seed: int, stop: Event
    ) -> tuple[Floats, Floats]:
        """Return the weights of a block's 16 labels, and each row's part in its own scores."""
        size, width = self.inputs.dense.shape
        bounds = self.label_bounds[block * LINE : (block + 1) * LINE + 1]
        targets = np.zeros(size, np.uint16)
        for lane in range(len(bounds) - 1):
            targets[self.members[bounds[lane] : bounds[lane + 1]]] |= 1 << lane
        ridges = np.array([1 / _NEGATIVE_COST, 1], np.float32) / np.float32(2 * cost)
        tolerance = np.float32(_TOLERANCE)
        problem = Problem(
            self.variances, self.squares, targets, self.offsets(block), ridges, tolerance
        )
        weights, duals = new_rows(len(self.variances) + width, LINE), new_rows(size, LINE)
        active, random, gained = np.ones(size, np.bool_), np.random.default_rng([seed, block]), 0.0
        for epoch in range(epochs):
            rows = self.rows[active[self.rows]] if epoch % _FULL_PASS_EVERY else self.rows
            order, gain = random.permutation(rows), 0.0
            for start in range(0, len(order), _ROWS_PER_CALL):
                if stop.is_set():
                    return weights, duals
                some = order[start : start + _ROWS_PER_CALL]
                gain += descend(self.inputs, problem, some, weights, duals, active)
            gained += gain
            if gain <= _CONVERGED * gained and epoch >= _FULL_PASS_EVERY:
                break
        duals *= -self.squares[:, None]
        for lane in range(len(bounds) - 1):
            duals[self.members[bounds[lane] : bounds[lane + 1]], lane] *= -1
        return weights, duals
