import numpy as np
import pytest

from trainer.cluster.changes import MAX_GAIN, Tracked, combine
from wordkiln.training.kernels.rows import new_rows


def combined(*changes):
    """How far a row moves when replicas change it so."""
    dim = len(changes[0])
    matrix, proposals = new_rows(1, dim), []
    tracked = Tracked(matrix, dim)
    for change in changes:
        matrix[0, :dim] += change
        proposals += tracked.take_changes(1)
    tracked.move(combine(proposals))
    return matrix[0, :dim].tolist()


def test_a_lone_change_is_taken_whole():
    assert combined([1, -2, 3]) == [1, -2, 3]


def test_changes_at_right_angles_are_summed():
    assert combined([1, 0, 0], [0, 2, 0], [0, 0, 3]) == [1, 2, 3]


@pytest.mark.parametrize("change", [[1, 2, 3], [0, 0, 0]])
def test_opposite_changes_cancel(change):
    assert combined(change, np.negative(change)) == [0, 0, 0]


@pytest.mark.parametrize("replicas", [2, 8, 64])
def test_a_row_that_every_replica_corrects_in_full_settles(replicas):
    error = np.array([1.0, 2, 3])
    for _ in range(30):
        error += combined(*[-error] * replicas)
    assert np.abs(error).max() < 1e-3


@pytest.mark.parametrize(("dim", "parts"), [(1, 1), (7, 3), (100, 4), (16, 64)])
def test_rounds_follow_the_formula_and_keep_a_replica_in_step(dim, parts):
    random = np.random.default_rng(0)
    true, copy = new_rows(50, dim), new_rows(50, dim)
    true[:, :dim] = random.normal(size=(50, dim))
    tracked = Tracked(copy, dim)
    tracked.load(true[:, :dim])
    for _ in range(3):
        before, touched = true.copy(), random.random((4, 50, 1)) < 0.3
        changes = (random.normal(1, 1, (4, 50, dim)) * touched).astype(np.float32)
        proposals = []
        for change, rows in zip(changes, touched, strict=True):
            copy[:, :dim] += change
            proposals.append(tracked.take_changes(parts))
            sent = np.concatenate([part.indices for part in proposals[-1]])
            assert np.array_equal(np.sort(sent), np.flatnonzero(rows))
            assert np.array_equal(copy, before)
        for steps in map(combine, zip(*proposals, strict=True)):
            steps.add_to(true)
            tracked.move(steps)

        total = changes.sum(0)
        share = MAX_GAIN * (changes**2).sum((0, 2)) / np.maximum((total**2).sum(1), 1e-30)
        expected = np.minimum(share, 1)[:, None] * total
        np.testing.assert_allclose((true - before)[:, :dim], expected, rtol=0.01, atol=0.02)
        assert np.array_equal(copy, true)
