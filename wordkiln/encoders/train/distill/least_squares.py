"""Sparse ridge regression with many outputs at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.training.contrastive.kernels.pooled import Sparse, multiply_sparse
from wordkiln.training.kernels.rows import new_rows


@dataclass(frozen=True)
class SparseMatrix:
    """A COO matrix whose entries are sorted by row. Duplicate entries add up."""

    rows: Counts
    columns: Ids
    values: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Self:
        """Build a matrix from entries in any order, summing duplicates."""
        places, merged = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
        rows, columns = np.divmod(places, max(shape[1], 1))
        sums = np.bincount(merged, values, len(places))
        return cls(rows, columns.astype(np.int32), sums.astype(np.float32), shape)

    def __matmul__(self, dense: Floats) -> Floats:
        """Multiply by `dense`, which must be padded as `new_rows` pads."""
        product = new_rows(self.shape[0], dense.shape[1])
        assert dense.shape == (self.shape[1], product.shape[1])
        multiply_sparse(product, self._compressed, np.ascontiguousarray(dense, np.float32))
        return product

    def transposed(self) -> Self:
        return self.of(self.columns, self.rows, self.values, (self.shape[1], self.shape[0]))

    def scaled(self, factors: Array) -> Self:
        """Return the matrix with each entry multiplied by its own factor."""
        return replace(self, values=(self.values * factors).astype(np.float32))

    def take(self, rows: Counts) -> Self:
        """Return some of the rows, which are given in rising order."""
        kept = np.isin(self.rows, rows)
        entries = np.searchsorted(rows, self.rows[kept]), self.columns[kept], self.values[kept]
        return type(self)(*entries, (len(rows), self.shape[1]))

    def take_columns(self, columns: Counts) -> Self:
        return self.transposed().take(columns).transposed()

    def column_squares(self) -> Floats:
        return np.bincount(self.columns, self.values**2, self.shape[1]).astype(np.float32)

    @cached_property
    def _compressed(self) -> Sparse:
        starts = np.searchsorted(self.rows, np.arange(self.shape[0] + 1))
        return Sparse(starts, self.columns, self.values)


def solve_ridge(
    design: SparseMatrix,
    targets: Floats,
    penalties: Floats,
    steps: int,
    on_step: Callable[[float], None],
    prior: Floats | None = None,
) -> Floats:
    """Return the X that minimises |design X - targets|² + Σ penalties[j] |X[j] - prior[j]|².

    It takes conjugate-gradient steps from zero on the normal equations, with a Jacobi
    preconditioner. `on_step` is called with the fraction of the steps that is done.
    """
    transposed, penalties = design.transposed(), penalties[:, None]
    diagonal = design.column_squares()[:, None] + penalties
    residual = transposed @ targets
    if prior is not None:
        residual += penalties * prior
    solution, direction = np.zeros_like(residual), residual / diagonal
    size = float(np.vdot(residual, direction))
    solved = size * 1e-12
    for step in range(steps):
        if size <= solved:
            break
        image = transposed @ (design @ direction)
        image += penalties * direction
        length = size / float(np.vdot(direction, image))
        solution += length * direction
        residual -= length * image
        np.divide(residual, diagonal, out=image)
        earlier, size = size, float(np.vdot(residual, image))
        direction *= size / earlier
        direction += image
        on_step((step + 1) / steps)
    return solution
