"""Each kernel against a plain NumPy statement of its objective."""

import numpy as np
import pytest

from wordkiln.training.kernels.products import multiply
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import padded
from wordkiln.words.spec.nnlm import NnlmParams
from wordkiln.words.train.kernels import nnlm, window_softmax
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.candidates import new_candidates, new_proposal
from wordkiln.words.train.kernels.sampling import Sampling
from wordkiln.words.train.kernels.window import CBOW_MEAN, CBOW_SUM, SKIPGRAM
from wordkiln.words.train.nnlm.weights import as_network, new_layers


def random_rows(count, dim, seed):
    rows = new_rows(count, dim)
    rows[:, :dim] = np.random.default_rng(seed).normal(0, 0.5, (count, dim))
    return rows


def cross_entropy(scores, targets):
    totals = np.log(np.exp(scores).sum(axis=1))
    return (totals - scores[np.arange(len(targets)), targets]).sum()


def negative_gradient(objective, array):
    """Minus the gradient of `objective()` with respect to a float64 array, by differences."""
    neg_grads = np.zeros_like(array)
    for at in np.ndindex(array.shape):
        value = array[at]
        for sign in (1, -1):
            array[at] = value + sign * 1e-6
            neg_grads[at] -= sign * objective() / 2e-6
        array[at] = value
    return neg_grads


@pytest.mark.parametrize("add", [False, True])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (7, 300, 40), (33, 513, 17)])
def test_a_product_equals_numpys(m, k, n, add):
    c, b = random_rows(m, n, 0), random_rows(k, n, 1)
    a = random_rows(k, m, 2).T
    expected = a[:m].astype("f8") @ b + add * c
    multiply(c, a, b, add)
    np.testing.assert_allclose(c, expected, atol=1e-4)


@pytest.mark.parametrize(("negative", "dropout"), [(0, 0), (4, 0), (4, 0.4)])
@pytest.mark.parametrize(("dim", "hidden", "window"), [(3, 2, 3), (17, 16, 1)])
def test_the_networks_step_is_adagrad_on_its_loss(dim, hidden, window, negative, dropout):
    counts, rate, batch = np.arange(30, 0, -1), 0.1, 8
    layers = new_layers(
        [*map(str, range(len(counts)))], counts, NnlmParams(dim=dim, hidden=hidden, window=window)
    )
    layers.inputs.rows[:] = random_rows(31, dim, 0)
    layers.outputs.rows[:] = random_rows(30, hidden + 1, 1)
    # No input row comes twice, since it would then take two steps.
    windows = np.arange(5 * window, dtype=np.int32).reshape(5, window)
    targets = np.array([4, 9, 4, 0, 29], np.int32)
    rows = [layer.rows.astype("f8") for layer in layers]
    squares = [layer.squares.copy() for layer in layers]
    proposal, mask = new_proposal(counts, batch, negative), nnlm.new_mask(layers, dropout, 1)
    space = nnlm.new_space(layers, batch, new_candidates(30, batch, negative))

    state = np.array([7], np.uint64)
    loss = nnlm.train_batches(windows, targets, layers, proposal, mask, space, rate, state)

    words = np.union1d(targets, space.candidates.noise) if negative else np.arange(30)
    width, ones = window * padded(dim), np.ones((5, 1))
    masks = mask[space.mask_starts[:5, None] + np.arange(width)]

    def objective():
        xs = np.hstack([rows[0][windows].reshape(5, -1) * masks, ones])
        hs = np.hstack([np.tanh(xs @ rows[1][:, : width + 1].T), ones])
        scores = hs @ rows[2][words, : hidden + 1].T - proposal.log_chances[words]
        return cross_entropy(scores, np.searchsorted(words, targets))

    assert loss == pytest.approx(objective(), rel=1e-3)
    assert (masks == 0).mean() == pytest.approx(dropout, abs=0.15)
    for layer, before, square in zip(layers, rows, squares, strict=True):
        neg_grads = negative_gradient(objective, before)
        square = square + (neg_grads**2).mean(axis=1)
        steps = rate * layer.rate_scale * neg_grads / np.sqrt(square)[:, None]
        np.testing.assert_allclose(layer.squares, square, rtol=1e-3)
        np.testing.assert_allclose(layer.rows - before, steps, atol=2e-3 * abs(steps).max())


def test_the_served_network_gives_the_loss_that_the_kernel_trains_on():
    counts, params = np.arange(30, 0, -1), NnlmParams(dim=5, hidden=7, window=3)
    layers = new_layers([*map(str, range(len(counts)))], counts, params)
    layers.inputs.rows[:] = random_rows(31, 5, 0)
    layers.outputs.rows[:] = random_rows(30, 8, 1)
    network = as_network(layers, params)
    network.hidden_biases[:] = np.linspace(-1, 1, 7)
    random = np.random.default_rng(0)
    windows = random.integers(-1, 9, (50, 3), "i4")
    targets = random.integers(30, size=50, dtype="i4")
    expected = -network.log_probabilities(windows)[np.arange(50), targets].sum()
    space = nnlm.new_space(layers, 16, new_candidates(30, 16, 0))
    proposal, mask = new_proposal(counts, 16, 0), nnlm.new_mask(layers, 0, 1)
    state = np.array([1], np.uint64)
    loss = nnlm.train_batches(windows + 1, targets, layers, proposal, mask, space, 0.0, state)
    assert loss == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("architecture", [SKIPGRAM, CBOW_MEAN, CBOW_SUM])
def test_word2vecs_step_descends_the_full_softmax(architecture):
    documents, size, dim, rate = [[0, 1, 2, 1], [5], [3, 4]], 7, 18, 0.05
    ids = np.array([word for document in documents for word in [*document, -1]], np.int32)
    inputs, outputs = random_rows(size, dim, 0), random_rows(size, dim, 1)
    xs, ys = inputs.astype("f8"), outputs.astype("f8")
    examples = [
        (document[at], document[max(0, at - 1) : at] + document[at + 1 : at + 2])
        for document in documents
        for at in range(len(document))
        if len(document) > 1
    ]
    if architecture == SKIPGRAM:
        examples = [(word, [centre]) for centre, context in examples for word in context]
    combine = np.mean if architecture == CBOW_MEAN else np.sum

    def objective(target, sources):
        return cross_entropy(combine(xs[sources], axis=0)[None] @ ys.T, [target])

    loss, predictions = window_softmax.train_chunk(
        ids,
        (0, len(ids)),
        architecture,
        Sampling(np.full(size, 2**32 - 1, np.uint32), 1, 2),
        Inputs(inputs),
        outputs,
        window_softmax.new_space(16, 1, dim, size, len(ids)),
        rate,
        np.array([1], np.uint64),
    )

    assert predictions == len(examples)
    assert loss == pytest.approx(sum(objective(*example) for example in examples), rel=1e-3)
    x_neg_grads = y_neg_grads = 0
    for target, sources in examples:
        # The inputs' step is scaled so that their mean or sum moves by one gradient step.
        scale = len(sources) if architecture == CBOW_MEAN else 1 / len(sources)
        x_neg_grads += scale * negative_gradient(lambda t=target, s=sources: objective(t, s), xs)
        y_neg_grads += negative_gradient(lambda t=target, s=sources: objective(t, s), ys)
    np.testing.assert_allclose(inputs - xs, rate * x_neg_grads, atol=1e-4)
    np.testing.assert_allclose(outputs - ys, rate * y_neg_grads, atol=1e-4)
