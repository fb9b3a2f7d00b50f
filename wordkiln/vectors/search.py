"""Exact nearest-row search over a matrix, by cosine or by 3CosMul."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Array, Arrays, Counts, Floats
from wordkiln.native.top_k import scan_cosines, scan_ratio
from wordkiln.native.upper_bounds import GROUP, TILE

# Beyond this many queries a pass gains nothing, and their codes fall out of the fastest cache.
_QUERIES_PER_PASS = 64
_NUMBERS_PER_BLOCK = 1 << 17


@dataclass(slots=True)
class Search:
    """One request for the `k` best rows."""

    direction: Floats
    """Of unit length, or zeros, which are near nothing. For 3CosMul, a row for each word."""
    k: int
    own: Sequence[int] = ()
    """The rows of the query's own words, which are not answers."""
    limit: int | None = None
    """Only this many of the first rows may be answers."""
    excluded: Sequence[int] = ()
    """More rows that are not answers. A batch's searches share this list, which may be long."""
    within: Counts | None = None
    """Only these rows, in rising order, may be answers."""
    positives: int | None = None
    """For 3CosMul, how many of the directions, from the first, are positive."""
    exact: bool = False
    """Whether an approximate index must be passed over."""

    @property
    def skipped(self) -> list[int]:
        return sorted([*self.own, *self.excluded])


class Hits(NamedTuple):
    """Rows and their scores, best first."""

    rows: list[int]
    scores: list[float]


def search_arrays(vectors: Floats) -> dict[str, Array]:
    """The norms and the 8-bit unit rows that `ExactSearch` scans (see `native.upper_bounds`)."""
    size, dim = vectors.shape
    tiles, groups = -(-size // TILE), -(-dim // GROUP)
    norms = np.empty(size, np.float32)
    codes = np.empty((tiles, groups, TILE, GROUP), np.uint8)
    steps, errors = np.empty((2, tiles * TILE), np.float32)
    block = TILE * max(1, _NUMBERS_PER_BLOCK // (TILE * dim))
    for start in range(0, size, block):
        rows = vectors[start : start + block]
        end = min(start + block, tiles * TILE)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
        norms[start:end] = lengths.clip(max=np.finfo(np.float32).max)
        unit = np.zeros((end - start, groups * GROUP), np.float32)
        unit[: len(rows), :dim] = rows / np.where(lengths > 0, lengths, 1)[:, None]
        step = np.abs(unit).max(axis=1, keepdims=True) / 127
        rounded = np.rint(unit / np.where(step > 0, step, 1))
        unit -= rounded * step
        steps[start:end] = step[:, 0]
        # A bound of -inf keeps zero rows, and the padding, out of every answer.
        error = np.sqrt(np.einsum("ij,ij->i", unit, unit))
        errors[start:end] = np.where(step[:, 0] > 0, error, -np.inf)
        packed = (rounded + 128).astype(np.uint8).view(np.uint32).reshape(-1, TILE, groups)
        codes[start // TILE : end // TILE].view(np.uint32)[..., 0] = packed.transpose(0, 2, 1)
    return {"norms": norms, "search_codes": codes, "search_steps": steps, "search_errors": errors}


class ExactSearch:
    def __init__(self, arrays: Arrays) -> None:
        self._vectors = read_only(arrays["vectors"])
        self._norms = read_only(arrays["norms"])
        codes, steps, errors = (
            read_only(arrays[f"search_{name}"]) for name in ("codes", "steps", "errors")
        )
        self._rows = (codes, steps, errors)

    def run(self, searches: Sequence[Search]) -> list[Hits]:
        """Answer searches in order. Those by cosine over all rows share passes over the matrix."""
        shared = [each for each in searches if each.within is None and each.positives is None]
        answers = (
            hits
            for start in range(0, len(shared), _QUERIES_PER_PASS)
            for hits in self._scan(shared[start : start + _QUERIES_PER_PASS])
        )
        return [
            self._among(search, search.within)
            if search.within is not None
            else self._by_ratio(search, search.positives)
            if search.positives is not None
            else next(answers)
            for search in searches
        ]

    def _scan(self, searches: Sequence[Search]) -> list[Hits]:
        starts, skipped = [0], list[int]()
        for search in searches:
            skipped += search.skipped
            starts.append(len(skipped))
        scores, rows = scan_cosines(
            self._vectors,
            self._norms,
            self._rows,
            np.array([search.direction for search in searches], np.float32),
            np.array([min(search.k, len(self._norms)) for search in searches], np.int64),
            np.array([self._limit(search) for search in searches], np.int64),
            np.array(starts, np.int64),
            np.array(skipped, np.int64),
        )
        return list(map(_filled, rows.tolist(), scores.tolist()))

    def _by_ratio(self, search: Search, positives: int) -> Hits:
        directions = np.array(search.direction, np.float32)
        directions[positives:] *= -1
        size, skipped = min(search.k, len(self._norms)), np.array(search.skipped, np.int64)
        matrix = (self._vectors, self._norms, self._rows)
        scores, rows = scan_ratio(
            *matrix, directions, positives, size, self._limit(search), skipped
        )
        return _filled(rows[0].tolist(), scores[0].tolist())

    def _among(self, search: Search, rows: Counts) -> Hits:
        if not search.direction.any():
            return Hits([], [])
        allowed = (rows < self._limit(search)) & (self._norms[rows] > 0)
        rows = rows[allowed & ~np.isin(rows, search.skipped)]
        scores = (self._vectors[rows] @ search.direction / self._norms[rows]).clip(-1, 1)
        best = np.argsort(-scores, kind="stable")[: search.k]
        return Hits(rows[best].tolist(), scores[best].tolist())

    def _limit(self, search: Search) -> int:
        return min(search.limit or len(self._norms), len(self._norms))


def _filled(rows: list[int], scores: list[float]) -> Hits:
    """Drop the places that no row filled."""
    size = rows.index(-1) if rows[-1] < 0 else len(rows)
    return Hits(rows[:size], scores[:size])


def read_only(array: Array) -> Array:
    """Numba compiles a kernel anew for writable arrays; this way one compilation serves all."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
