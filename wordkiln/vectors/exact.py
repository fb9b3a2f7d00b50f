"""Exact nearest-row search over a matrix, by cosine or by 3CosMul."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Counts, Floats, Ids, read_only
from wordkiln.vectors.kernels.top_k import scan_cosines, scan_listed, scan_ratio
from wordkiln.vectors.kernels.upper_bounds import TILE
from wordkiln.vectors.matrices import (
    Int8Rows,
    Matrix,
    Storage,
    blocks,
    empty_codes,
    kernel_parts,
    open_matrix,
    put_codes,
    store_matrix,
)
from wordkiln.vectors.row_filter import RowFilter

# Beyond this many queries a pass gains nothing, and their codes fall out of the fastest cache.
QUERIES_PER_PASS = 64
_EVERY_ROW = np.empty(0, np.int64)


@dataclass(slots=True)
class Search:
    """One request for the `k` best rows."""

    direction: Floats
    """A unit vector, or zeros, which are near nothing. For 3CosMul, a row for each word."""
    k: int
    own: Sequence[int] = ()
    """The rows of the query's own words, which are not answers."""
    limit: int | None = None
    """Only this many of the first rows may be answers."""
    excluded: Sequence[int] = ()
    """More rows that are not answers. A batch's searches share this list, which may be long."""
    within: RowFilter | None = None
    """Only these rows may be answers."""
    positives: int | None = None
    """For 3CosMul, how many of the directions, from the first, are positive."""
    exact: bool = False
    """Whether to bypass any IVF index."""
    keys: Sequence[str] = ()
    """The query's own words, some of which may have no row."""

    @property
    def skipped(self) -> list[int]:
        return sorted([*self.own, *self.excluded])


class Hits(NamedTuple):
    """Rows and their scores, best first."""

    rows: list[int]
    scores: list[float]


def store_rows(vectors: Matrix, storage: Storage = "float32") -> dict[str, Array]:
    """Return a matrix's arrays, with those of `ExactSearch`. 8-bit rows are their own codes."""
    stored = store_matrix("vectors", vectors, storage)
    stored |= search_arrays(open_matrix("vectors", stored))
    if storage == "int8":
        del stored["search_codes"]
    return stored


def search_arrays(vectors: Matrix) -> dict[str, Array]:
    """Return the norms and the 8-bit unit rows that `ExactSearch` scans
    (`kernels.upper_bounds`)."""
    size, dim = vectors.shape
    norms, codes = np.empty(size, np.float32), empty_codes(size, dim)
    steps = np.zeros(len(codes) * TILE, np.float32)
    # A bound of -inf keeps zero rows, and the padding, out of every answer.
    errors = np.full(len(steps), -np.inf, np.float32)
    for block in blocks(size, dim):
        rows = vectors[block]
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
        norms[block] = lengths.clip(max=np.finfo(np.float32).max)
        unit = (rows / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32)
        step = np.abs(unit).max(axis=1, keepdims=True) / 127
        rounded = np.rint(unit / np.where(step > 0, step, 1))
        unit -= rounded * step
        steps[block] = step[:, 0]
        error = np.sqrt(np.einsum("ij,ij->i", unit, unit))
        errors[block] = np.where(step[:, 0] > 0, error, -np.inf)
        put_codes(codes, block, rounded)
    return {"norms": norms, "search_codes": codes, "search_steps": steps, "search_errors": errors}


class ExactSearch:
    """Searches the arrays of `store_rows`. Threads may share one."""

    def __init__(self, arrays: Arrays) -> None:
        self.table = table = open_matrix("vectors", arrays)
        self._is_int8 = isinstance(table, Int8Rows)
        codes = table.codes if isinstance(table, Int8Rows) else arrays["search_codes"]
        steps, errors = arrays["search_steps"], arrays["search_errors"]
        self._rows = read_only(codes), read_only(steps), read_only(errors)
        self._vectors, self._norms = kernel_parts(table), read_only(arrays["norms"])

    def run(self, searches: Sequence[Search]) -> list[Hits]:
        """Answer searches in order. Those by cosine with the same filter share passes."""
        answers: dict[int, Hits] = {}
        sharing: dict[RowFilter | None, list[int]] = {}
        for place, search in enumerate(searches):
            if search.positives is None:
                sharing.setdefault(search.within, []).append(place)
            else:
                answers[place] = self._by_ratio(search, search.positives)
        for within, places in sharing.items():
            for start in range(0, len(places), QUERIES_PER_PASS):
                some = places[start : start + QUERIES_PER_PASS]
                found = self._scan([searches[place] for place in some], within)
                answers.update(zip(some, found, strict=True))
        return [answers[place] for place in range(len(searches))]

    def warm_up(self) -> None:
        """Compile any kernel that `warm_kernels` does not."""

    def _scan(self, searches: Sequence[Search], within: RowFilter | None) -> list[Hits]:
        directions = np.array([search.direction for search in searches], np.float32)
        sizes = np.array([self._size(search) for search in searches], np.int64)
        limits = np.array([self._limit(search) for search in searches], np.int64)
        arguments = directions, sizes, limits, *skip_lists(searches)
        if within is not None and not self._is_int8 and self._fitting(within).is_scattered:
            limits[~directions.any(axis=1)] = 0
            scores, rows = scan_listed(self._vectors, self._norms, within.rows, *arguments)
        else:
            allowed = self._bits(within)
            scores, rows = scan_cosines(self._vectors, self._norms, self._rows, allowed, *arguments)
        return as_hits(scores, rows)

    def _by_ratio(self, search: Search, positives: int) -> Hits:
        directions = np.array(search.direction, np.float32)
        directions[positives:] *= -1
        matrix = self._vectors, self._norms, self._rows, self._bits(search.within)
        size, limit = self._size(search), self._limit(search)
        skipped = np.array(search.skipped, np.int64)
        scores, rows = scan_ratio(*matrix, directions, positives, size, limit, skipped)
        return _filled(rows[0].tolist(), scores[0].tolist())

    def _size(self, search: Search) -> int:
        return max(1, min(search.k, len(self._norms)))

    def _limit(self, search: Search) -> int:
        return min(search.limit or len(self._norms), len(self._norms))

    def _bits(self, within: RowFilter | None) -> Counts:
        return _EVERY_ROW if within is None else self._fitting(within).bits

    def _fitting(self, within: RowFilter) -> RowFilter:
        """Kernels check no bounds."""
        if within.size != len(self._norms):
            raise ValueError(f"The filter is for {within.size} rows, not {len(self._norms)}.")
        return within


def skip_lists(searches: Sequence[Search]) -> tuple[Counts, Counts]:
    """Return the rows that each search must skip, end to end, and where each search's begin."""
    starts, skipped = [0], list[int]()
    for search in searches:
        skipped += search.skipped
        starts.append(len(skipped))
    return np.array(starts, np.int64), np.array(skipped, np.int64)


def as_hits(scores: Floats, rows: Ids) -> list[Hits]:
    return list(map(_filled, rows.tolist(), scores.tolist()))


def _filled(rows: list[int], scores: list[float]) -> Hits:
    """Drop the places that no row filled."""
    size = rows.index(-1) if rows[-1] < 0 else len(rows)
    return Hits(rows[:size], scores[:size])
