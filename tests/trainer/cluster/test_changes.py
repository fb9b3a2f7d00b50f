import numpy as np
import pytest

from trainer.cluster.changes import (
    MAX_GAIN,
    apply_steps,
    combined,
    main_axis,
    packed_words,
    propose,
    reconcile,
)
from wordkiln.training.kernels.rows import new_rows


def padded(values):
    values = np.atleast_2d(values)
    matrix = new_rows(*values.shape)
    matrix[:, : values.shape[1]] = values
    return matrix


def proposal(own, agreed, rows):
    changes = np.empty((len(rows), packed_words(own.shape[1])), np.float32)
    propose(rows, changes, own, agreed)
    return changes


def unpacked(packed):
    """Two numbers to a byte, the first in its low half, each 8 too high; and then the scale."""
    pairs = np.ascontiguousarray(packed[:, :-1]).view(np.uint8).astype(int)
    return (np.stack([pairs % 16, pairs // 16], 2).reshape(len(packed), -1) - 8) * packed[:, -1:]


def moved(*changes, axis=(0, 0, 0)):
    """How far a row moves when replicas change it so."""
    agreed, rows = new_rows(1, len(changes[0])), np.zeros(1, np.int32)
    proposals = [proposal(padded(each), agreed, rows) for each in changes]
    apply_steps(rows, combined(proposals, [(1, padded(axis)[0])]), agreed)
    return agreed[0, : len(changes[0])].tolist()


def test_a_single_replicas_change_is_applied_in_full():
    assert moved([1, -2, 7]) == [1, -2, 7]


def test_orthogonal_changes_are_summed():
    assert moved([1, 0, 0], [0, 2, 0], [0, 0, 7]) == pytest.approx([1, 2, 7])


def test_a_shared_correction_along_the_axis_is_made_once_while_the_rest_is_summed():
    assert moved([1, 7, 0], [1, 0, 7]) == pytest.approx([2, 7, 7])
    assert moved([1, 7, 0], [1, 0, 7], axis=[1, 0, 0]) == pytest.approx([1, 7, 7])


def test_the_main_axis_is_the_first_singular_vector():
    rows = padded(np.random.default_rng(0).normal(0.5, 1, (500, 20)))
    assert abs(main_axis(rows) @ np.linalg.svd(rows)[2][0]) == pytest.approx(1, abs=1e-4)
    assert not main_axis(0 * rows).any()


@pytest.mark.parametrize("change", [[1, 2, 3], [0, 0, 0], [1e-38, 0, 0]])
def test_opposite_changes_cancel(change):
    assert moved(change, np.negative(change)) == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("replicas", [2, 8, 64])
def test_a_row_that_every_replica_corrects_in_full_converges(replicas):
    error = np.array([1.0, 2, 3])
    for _ in range(30):
        error += moved(*[-error] * replicas)
    assert np.abs(error).max() < 1e-3


def adasum(changes, gain):
    total = changes.sum(0)
    share = gain * (changes**2).sum((0, 2)) / ((total**2).sum(1) + 1e-30)
    return np.minimum(share, 1)[:, None] * total


def assert_rounded(packed, exact):
    half_step = np.abs(exact).max(1, keepdims=True) / 14
    assert (np.abs(unpacked(packed) - exact) <= half_step * 1.001).all()


@pytest.mark.parametrize("dim", [1, 7, 16, 100])
def test_a_round_follows_the_formula_and_keeps_what_a_replica_learned_meanwhile(dim):
    random, rows = np.random.default_rng(0), np.arange(1, 50, 3, dtype=np.int32)
    agreed = padded(random.normal(size=(50, dim)))
    owns = [agreed + padded(random.normal(1, 1, (50, dim))) for _ in range(4)]
    proposals = [proposal(own, agreed, rows) for own in owns]
    for own, packed in zip(owns, proposals, strict=True):
        assert_rounded(packed, (own - agreed)[rows])

    axes = [main_axis(padded(random.normal(1, 1, (9, dim)))) for _ in range(2)]
    steps = combined(proposals, [(5, axes[0]), (len(rows) - 5, axes[1])])
    changes = np.array([unpacked(each) for each in proposals])
    axis = np.repeat(axes, [5, len(rows) - 5], axis=0)
    along = (changes * axis).sum(2, keepdims=True) * axis
    assert_rounded(steps, adasum(along, 1) + adasum(changes - along, MAX_GAIN))

    own = owns[0] + padded(random.normal(size=(50, dim)))
    unsent, expected = own - agreed, agreed.copy()
    unsent[rows] -= changes[0]
    expected[rows] += unpacked(steps)
    apply_steps(rows, steps, agreed)
    reconcile(rows, steps, proposals[0], own)
    np.testing.assert_allclose(agreed, expected, atol=1e-5)
    np.testing.assert_allclose(own - agreed, unsent, atol=1e-5)
    assert not agreed[:, dim:].any()
    assert not own[:, dim:].any()
