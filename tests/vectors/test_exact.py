"""The 8-bit scan must give what a search of every float32 row gives."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from wordkiln.vectors.exact import ExactSearch, Search, store_rows
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.row_filter import RowFilter

SHAPES = {
    "normal": lambda random, shape: random.normal(size=shape),
    # Codes of one sign and full size are the worst case for the 16-bit sums.
    "flat": lambda random, shape: 1 + random.normal(size=shape) * 0.01,
    "flat and negative": lambda random, shape: -1 + random.normal(size=shape) * 0.01,
    "signs": lambda random, shape: random.choice([-1.0, 1.0], shape),
    "spiky": lambda random, shape: random.standard_cauchy(shape),
    "tiny and huge": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.integers(-25, 25, (shape[0], 1))
    ),
}


def searcher(vectors, storage="float32"):
    return ExactSearch(store_rows(vectors, storage))


def assert_best(hits, scores, k):
    """Rows whose scores differ by a rounding error may come in either order."""
    best = np.sort(scores[np.isfinite(scores)])[::-1][:k]
    assert len(set(hits.rows)) == len(best)
    np.testing.assert_allclose(hits.scores, best, rtol=1e-4, atol=2e-6)
    np.testing.assert_allclose(scores[hits.rows], best, rtol=1e-4, atol=2e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dim", [1, 3, 20, 23, 100, 301])
def test_a_pass_of_any_size_finds_the_best_rows(shape, dim):
    vectors = SHAPES[shape](np.random.default_rng(dim), (1000, dim)).astype(np.float32)
    units, search = unit_rows(vectors), searcher(vectors)
    for count in (1, 2, 3, 5, 67):
        searches = [Search(units[row], 1 + row % 12, [row], 1000 - 9 * row) for row in range(count)]
        for asked, hits in zip(searches, search.run(searches), strict=True):
            scores = units.astype(np.float64) @ asked.direction
            scores[asked.own] = scores[asked.limit :] = -np.inf
            assert_best(hits, scores, asked.k)


@pytest.mark.parametrize("dim", [23, 100])
def test_3cosmul_finds_the_best_rows(dim):
    vectors = np.random.default_rng(dim).normal(size=(1000, dim)).astype(np.float32)
    units = unit_rows(vectors)
    [hits] = searcher(vectors).run([Search(units[:3], 10, [0, 1, 2], positives=2)])
    halves = (1 + units.astype(np.float64) @ units[:3].T) / 2
    scores = halves[:, 0] * halves[:, 1] / (halves[:, 2] + 1e-6)
    scores[:3] = -np.inf
    assert_best(hits, scores, 10)


@pytest.mark.parametrize("storage", ["float32", "int8"])
@pytest.mark.parametrize("share", [0, 0.003, 0.05, 0.5, 1])
def test_a_filter_applies_before_the_best_rows_are_chosen(share, storage):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(1000, 23)).astype(np.float32)
    vectors[::7] = 0
    search, mask = searcher(vectors, storage), random.random(1000) < share
    units = unit_rows(np.asarray(search.table))
    listed = [*np.flatnonzero(mask)[::-1], *np.flatnonzero(mask), -1, 1000]
    for within in (RowFilter.of_mask(mask), RowFilter.of_rows(listed, 1000)):
        searches = [Search(units[row], 10, [row], 990, within=within) for row in range(1, 6)]
        searches.append(Search(units[1:4], 10, [1], 990, within=within, positives=2))
        for asked, hits in zip(searches, search.run(searches), strict=True):
            scores = units.astype(np.float64) @ asked.direction.T
            if asked.positives:
                scores = (1 + scores[:, 0]) * (1 + scores[:, 1]) / 2 / (1 + scores[:, 2] + 2e-6)
            scores[~mask] = scores[::7] = scores[asked.own] = scores[990:] = -np.inf
            assert_best(hits, scores, 10)
        assert search.run([Search(units[0], 10, within=within)]) == [([], [])]


@pytest.mark.parametrize("shape", SHAPES)
def test_8_bit_rows_are_within_half_a_step_and_are_searched_exactly(shape):
    vectors = SHAPES[shape](np.random.default_rng(0), (300, 23)).astype(np.float32)
    search = searcher(vectors, "int8")
    stored = np.asarray(search.table)
    assert (np.abs(stored - vectors) <= np.abs(vectors).max(axis=1, keepdims=True) / 253).all()
    for rows in (299, -1, slice(60, 70), np.array([[1, 200], [64, 0]])):
        np.testing.assert_array_equal(search.table[rows], stored[rows])
    units = unit_rows(stored)
    assert_best(search.run([Search(units[0], 20)])[0], units.astype(np.float64) @ units[0], 20)


def test_equal_rows_come_in_their_order():
    [hits] = searcher(np.ones((200, 1), np.float32)).run([Search(np.ones(1, np.float32), 70)])
    assert hits.rows == list(range(70))


@pytest.mark.parametrize(("name", "features"), [("generic", ""), ("haswell", "+avx2,+fma")])
def test_a_plainer_processor_gives_the_same_answers(name, features):
    if features and platform.machine() != "x86_64":
        pytest.skip("needs x86")
    plain = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    files = [__file__, __file__.replace("test_exact", "test_ivf_kernels")]
    command = [sys.executable, "-m", "pytest", "-q", *files, "-k", "any_size and 23"]
    run = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
