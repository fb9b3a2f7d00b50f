"""Fitting the table so that each text's pooled vector has the direction of the teacher's.

With X counting the words of each text and W the table, a text's vector is p = x W. If t is the
teacher's, at length 1, the loss is 1 - cos(p, t). Each stage takes Gauss-Newton steps on it: with
u = p / |p|, it looks for a change dW such that x dW / |p| matches (t - cos u) / mean cos, which is
the part of t that p lacks.

The stages go from parameters that all words share to each word's own row, so that the early stages
also improve the words that no text has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from wordkiln.encoders.train.distill.least_squares import SparseMatrix, solve_ridge
from wordkiln.encoders.train.distill.projection import lengths, unit
from wordkiln.jit.arrays import Array, Counts, Floats

PENALTY = 0.2
"""What it costs to move a typical word by its own length, in units of one text's squared error."""

_MAP_PENALTY = 0.3
_LENGTH_STEPS = 3
_LENGTH_TEXTS = 4000
_LENGTH_PENALTY = 1.0
_LARGEST_LOG_LENGTH = 5
_MIN_COSINE = 0.3
_MIN_LENGTH = 0.3


@dataclass(frozen=True)
class Examples:
    bags: SparseMatrix
    """X, with a column for each row of the table."""
    targets: Floats
    weights: Floats
    """Each text's weight, by which its error is multiplied before it is squared."""

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Counts) -> Self:
        return type(self)(self.bags.take(rows), self.targets[rows], self.weights[rows])

    def after(self, count: int) -> Self:
        return self.take(np.arange(count, len(self)))

    def cosine(self, table: Floats) -> float:
        """The mean cosine between the texts' vectors and the teacher's."""
        return float(np.einsum("ij,ij->i", unit(self.bags @ table), self.targets).mean())

    def linearized(self, table: Floats) -> tuple[SparseMatrix, Floats, Floats]:
        """Return X / |p|, the residual t - cos u, and u. The first two are weighted."""
        pooled = self.bags @ table
        directions = unit(pooled)
        cosines = np.einsum("ij,ij->i", directions, self.targets)
        residual = self.targets - cosines[:, None] * directions
        residual *= (self.weights / max(cosines.mean(), _MIN_COSINE))[:, None]
        # A text of only low-weight words must not outweigh all the others.
        factors = self.weights / np.maximum(lengths(pooled), _MIN_LENGTH)
        return self.bags.scaled(factors[self.bags.rows]), residual, directions


def fit_lengths(table: Floats, features: Array, examples: Examples) -> None:
    """Scale each row by exp(its features · θ), and so that the median row has length 1.

    A row's length is its word's weight in a text. The rows that have features come first.
    """
    some = examples.take(np.arange(0, len(examples), 1 + len(examples) // _LENGTH_TEXTS))
    words = table[: len(features)]
    features = (features - features.mean(0)) / np.maximum(features.std(0), 1e-2)
    features = np.pad(features, ((0, len(table) - len(features)), (0, 0)))
    for _ in range(_LENGTH_STEPS):
        design, residual, directions = some.linearized(table)
        slopes = np.array([design.scaled(column[design.columns]) @ table for column in features.T])
        slopes -= np.einsum("fij,ij->fi", slopes, directions)[:, :, None] * directions
        slopes = slopes.reshape(len(slopes), -1)
        curvature = slopes @ slopes.T + _LENGTH_PENALTY * np.eye(len(slopes))
        step = features @ np.linalg.solve(curvature, slopes @ residual.ravel())
        table *= np.exp(step.clip(-_LARGEST_LOG_LENGTH, _LARGEST_LOG_LENGTH))[:, None]
        table /= np.median(lengths(words)) or 1


def fit_map(table: Floats, examples: Examples) -> None:
    """Apply to every row the linear map that best takes the texts' vectors to the teacher's."""
    _, residual, directions = examples.linearized(table)
    directions *= examples.weights[:, None]
    gram, width = directions.T @ directions, table.shape[1]
    gram += (_MAP_PENALTY * gram.trace() / width + 1) * np.eye(width, dtype=np.float32)
    table += table @ np.linalg.solve(gram, directions.T @ residual)


def fit_rows(
    table: Floats,
    start: Floats,
    penalties: Floats,
    examples: Examples,
    steps: int,
    on_step: Callable[[float], None],
) -> Floats:
    """Fit each word's row, with a ridge penalty on its squared distance from `start`.

    An infinite penalty freezes a row. Return the weight of the evidence for each row.
    """
    design, residual, _ = examples.linearized(table)
    evidence = design.column_squares()
    moved = np.flatnonzero((evidence > 0) & np.isfinite(penalties))
    prior = start[moved] - table[moved]
    design = design.take_columns(moved)
    table[moved] += solve_ridge(design, residual, penalties[moved], steps, on_step, prior)
    return evidence
