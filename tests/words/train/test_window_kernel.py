"""At a tiny learning rate, a pass of the kernel must be one step down the objective's gradient."""

import numpy as np
import pytest

from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import spanned
from wordkiln.words.train.kernels import cbow, skipgram
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.huffman import NO_TREE, huffman_tree
from wordkiln.words.train.kernels.noise import alias_table
from wordkiln.words.train.kernels.sampling import Sampling
from wordkiln.words.train.kernels.targets import Outputs, new_noise
from wordkiln.words.train.kernels.window import CBOW_MEAN, CBOW_SUM, SKIPGRAM

WORDS, ROWS, NOISE_WORD, RATE = 24, 40, 3, 1e-5
TREE = huffman_tree(2 ** np.arange(WORDS)[::-1] // 50 + 1)
# The reach is random, but always 1 under a window of 1, and nearly always whole under a vast one.
NARROW, WIDE = 1, 8000
SEED = 25  # Under WIDE, none of its first 2,000 draws is a reach shorter than a document.


def labelled_targets(word, negative):
    """Return the output rows that predicting a word trains, with their labels."""
    if negative:
        return [(word, 1)] + [(NOISE_WORD, -1)] * negative * (word != NOISE_WORD)
    turns = TREE.turns[TREE.starts[word] : TREE.starts[word + 1]]
    return [(turn // 2, 1 - 2 * (turn % 2)) for turn in turns]


def objective(documents, bags, rows, outputs, architecture, window, negative):
    """The loss, the number of predictions, and how the input and output rows should move."""
    loss, predictions = 0.0, 0
    row_moves, output_moves = np.zeros_like(rows), np.zeros_like(outputs)
    for words in documents:
        for at, word in enumerate(words):
            context = words[max(0, at - window) : at] + words[at + 1 : at + 1 + window]
            for group in [[w] for w in context] if architecture == SKIPGRAM else [context]:
                if not group:
                    continue
                total = sum(rows[bags[w]].mean(axis=0) for w in group)
                hidden = total if architecture == CBOW_SUM else total / len(group)
                predictions += 1
                for target, sign in labelled_targets(word, negative):
                    score = sign * hidden @ outputs[target]
                    loss += np.log1p(np.exp(-score))
                    step = sign / (1 + np.exp(score))
                    output_moves[target] += step * hidden
                    share = 1 / len(group) if architecture == CBOW_SUM else 1
                    for w in group:
                        np.add.at(row_moves, bags[w], share * step * outputs[target])
    return loss, predictions, row_moves, output_moves


def train(ids, margins, inputs, outputs, architecture, window, negative):
    noise = new_noise(alias_table(np.eye(WORDS)[NOISE_WORD]), negative)
    layer = Outputs(outputs, hot=0, copy=0, tree=NO_TREE if negative else TREE, noise=noise)
    sampling = Sampling(np.full(1, 2**32 - 1, np.uint32), window, 2 * window)
    dim = int(np.count_nonzero(outputs[0]))
    sizes = window, dim, negative, 0 if negative else WORDS, len(ids), new_rows(0, dim)
    if architecture == SKIPGRAM:
        kernel, space = skipgram.skipgram_kernel, skipgram.new_space(*sizes)
    else:
        group = cbow.MAX_GROUP if window == NARROW else 1
        kernel, space = cbow.cbow_kernel, cbow.new_space(*sizes, group, architecture == CBOW_MEAN)
    ids.flags.writeable = False
    state = np.array([SEED], np.uint64)
    return kernel(spanned(dim), not negative)(
        ids, margins, sampling, inputs, layer, space, RATE, state
    )


def random_rows(count, dim, random):
    rows = new_rows(count, dim)
    rows[:, :dim] = random.normal(0, 0.5 * dim**-0.25, (count, dim))
    return rows


def assert_moved(after, before, expected):
    tolerance = 0.04 * np.abs(expected).max()
    np.testing.assert_allclose((after - before) / RATE, expected, atol=tolerance)


@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize("window", [NARROW, WIDE])
@pytest.mark.parametrize(("negative", "dim"), [(0, 3), (0, 100), (1, 3), (5, 100), (12, 210)])
@pytest.mark.parametrize("architecture", [SKIPGRAM, CBOW_MEAN, CBOW_SUM])
def test_a_pass_follows_the_gradient(architecture, negative, window, subwords, dim):
    random = np.random.default_rng(0)
    documents = [random.integers(WORDS, size=length).tolist() for length in (15, 1, 2, 0, 11)]
    ids = np.array([word for words in documents for word in [*words, -1]], np.int32)
    rows, outputs = random_rows(ROWS, dim, random), random_rows(WORDS, dim, random)
    bags = [[w, *random.integers(WORDS, ROWS, w % 4 * subwords)] for w in range(WORDS)]
    inputs = Inputs(rows)
    if subwords:
        inputs = Inputs(rows, np.cumsum([0, *map(len, bags)]), np.concatenate(bags, dtype=np.int32))
    old_rows, old_outputs = rows.astype(float), outputs.astype(float)
    settings = architecture, window, negative

    loss, predictions = train(ids, (0, len(ids)), inputs, outputs, *settings)

    expected = objective(documents, bags, old_rows, old_outputs, *settings)
    assert loss == pytest.approx(expected[0], rel=0.02)
    assert predictions == expected[1]
    assert_moved(rows, old_rows, expected[2])
    assert_moved(outputs, old_outputs, expected[3])
    assert not rows[:, dim:].any()
    assert not outputs[:, dim:].any()


@pytest.mark.parametrize("split", [0, 1, 4, 5, 9])
@pytest.mark.parametrize(("architecture", "expected"), [(SKIPGRAM, 16), (CBOW_MEAN, 9)])
def test_a_document_split_into_chunks_loses_no_prediction(architecture, expected, split):
    random = np.random.default_rng(1)
    ids = np.arange(9, dtype=np.int32)
    inputs, outputs = Inputs(random_rows(WORDS, 3, random)), random_rows(WORDS, 3, random)
    settings = inputs, outputs, architecture, NARROW, 1
    assert sum(train(ids, own, *settings)[1] for own in ((0, split), (split, 9))) == expected
