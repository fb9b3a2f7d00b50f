import numpy as np
import pytest

from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import spanned
from wordkiln.words.train.kernels.glove import RECORD, Model, glove_kernel

WORDS, RATE = 6, 0.05


def adagrad(records, rows, biases):
    """Each word has w, c and the two sums of squares; the same for biases. Returns the loss."""
    loss = 0.0
    for row, column, target, weight in records:
        for i, j in {(row, column), (column, row)}:
            error = rows[i, 0] @ rows[j, 1] + biases[i, 0] + biases[j, 1] - target
            loss += weight * error**2 / 2
            grad = weight * error
            steps = RATE * grad * rows[j, 1], RATE * grad * rows[i, 0]
            for word, part in ((i, 0), (j, 1)):
                for array, step in ((rows, steps[part]), (biases, grad)):
                    array[word, part] -= step / np.sqrt(array[word, part + 2])
                    array[word, part + 2] += step**2
    return loss


@pytest.mark.parametrize("dim", [3, 100])
def test_a_pass_is_adagrad_on_the_weighted_squares(dim):
    random = np.random.default_rng(0)
    records = np.zeros(60, RECORD)
    records["row"], records["column"] = random.integers(WORDS, size=(2, 60))
    records["target"], records["weight"] = random.normal(1, 2, 60), random.random(60)
    records.flags.writeable = False
    model = Model(new_rows(4 * WORDS, dim), np.ones(4 * WORDS, np.float32))
    rows, biases = model.rows.reshape(WORDS, 4, -1), model.biases.reshape(WORDS, 4)
    rows[:, :2, :dim], rows[:, 2:] = random.normal(0, 0.3, (WORDS, 2, dim)), 1
    expected_rows, expected_biases = rows.astype(float), biases.astype(float)

    loss, entries = glove_kernel(spanned(dim))(records, model, RATE)

    assert loss == pytest.approx(adagrad(records, expected_rows, expected_biases), rel=1e-4)
    assert entries == 120 - (records["row"] == records["column"]).sum()
    np.testing.assert_allclose(rows, expected_rows, atol=1e-4)
    np.testing.assert_allclose(biases, expected_biases, rtol=1e-4, atol=1e-4)
