"""Each kernel of the linear classifier, against plain NumPy or scikit-learn."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import rel_entr
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from tests.classify.tickets import tickets
from wordkiln.classify.kernels.label_scores import add_scores, best_labels
from wordkiln.classify.kernels.text_features import char_ngram_keys
from wordkiln.classify.spec import ClassifierParams
from wordkiln.classify.train.featurizing import featurize
from wordkiln.classify.train.kernels.label_counts import add_log_counts, divergences, row_squares
from wordkiln.classify.train.kernels.label_weights import (
    add_char_ngram_weights,
    join_blocks,
    large_weights,
)
from wordkiln.classify.train.kernels.svm import Problem, descend, score_rows
from wordkiln.core.context import JobContext
from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.key_table import find_keys, number_keys
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, as_block, as_stream
from wordkiln.training.kernels.rows import new_rows

SIZE = 60
PIPELINE = TextPipeline(TextSpec(tokenizer="fine"))
TEXTS = tickets(SIZE, noise=0.3)[0]
LABELS = np.arange(SIZE) % 4


def as_dense(rows, width):
    bounds, columns, values = rows
    matrix = np.zeros((len(bounds) - 1, width))
    np.add.at(matrix, (np.repeat(np.arange(len(matrix)), np.diff(bounds)), columns), values)
    return matrix


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    context = JobContext({}, tmp_path_factory.mktemp("scratch"))
    return featurize(TEXTS, PIPELINE, ClassifierParams(), context)


@pytest.fixture(scope="module")
def inputs(data):
    return data.inputs._replace(dense=np.random.default_rng(0).random((SIZE, 2), np.float32))


@pytest.fixture(scope="module")
def expansion(data):
    """The features that each term stands for."""
    inputs, width = data.inputs, len(data.variances)
    matrix = np.eye(len(data.features.idf), width)
    matrix[inputs.first_word :] += as_dense(inputs[4:7], width)
    return matrix


@pytest.fixture(scope="module")
def matrix(inputs, expansion):
    return np.hstack([as_dense(inputs[:3], len(expansion)) @ expansion, inputs.dense])


def problem_of(data, inputs, ridges, offset, tolerance):
    squares = row_squares(inputs, data.variances, np.arange(SIZE)) + (inputs.dense**2).sum(axis=1)
    settings = np.full(16, offset, "f4"), np.array(ridges, "f4"), np.float32(tolerance)
    return Problem(data.variances, squares, (1 << LABELS * 5).astype(np.uint16), *settings)


def test_a_table_finds_its_keys_and_no_others():
    keys = np.random.default_rng(0).integers(-(2**63), 2**63, 2000)
    slots = number_keys(keys[:1000])
    slots.flags.writeable = False
    assert find_keys(slots, keys).tolist() == [*range(1000), *[-1] * 1000]


def test_character_ngrams_are_scikit_learns():
    words = ["banana", "bandana", "añana", "北京北京", "on"]
    bounds, keys = char_ngram_keys(*Spans.of(as_stream(words)), 3, 4)
    distinct, columns = np.unique(keys, return_inverse=True)
    ours = as_dense((bounds, columns, 1), len(distinct))
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(3, 4)).fit_transform(words).toarray()
    assert sorted(ours.T.tolist()) == sorted(theirs.T.tolist())


def test_rows_are_tfidf_with_unknown_terms_counted_in_their_length(data):
    def terms(text):
        words = text.split()
        return Counter([*words, *zip(["^", *words], [*words, "$"], strict=True)] if words else [])

    frequencies = Counter(term for text in TEXTS for term in terms(text))
    texts = [TEXTS[0], "", "my my my card zebra zebra card my"]
    encoded = data.features.encode(Spans.of(PIPELINE.stream(as_block(texts))))
    bounds, _, values = encoded.rows
    for row, text in enumerate(texts):
        expected, square = [], 0
        for term, count in terms(text).items():
            value = np.sqrt(1 + np.log((1 + SIZE) / (1 + frequencies[term])))
            if isinstance(term, tuple) and not frequencies[term]:
                square += count * value**2
                continue
            value *= (2.1 if len(term) > 1 else 0.75) if isinstance(term, str) else 1
            expected.append(value * (1 + np.log(count)))
        expected = np.sort(expected) / np.sqrt(square + np.square(expected).sum())
        np.testing.assert_allclose(np.sort(values[bounds[row] : bounds[row + 1]]), expected, 1e-5)


def test_row_squares_count_ngrams_that_words_share(data, inputs, matrix):
    found = row_squares(inputs, data.variances, np.arange(SIZE))
    np.testing.assert_allclose(found, matrix[:, :-2] ** 2 @ data.variances, rtol=1e-5)


def test_divergences_equal_scipys(data, inputs, expansion):
    labels = np.minimum(LABELS, 2)
    present = as_dense(inputs[:3], len(expansion)) > 0
    grams = as_dense((*inputs[4:6], 1), expansion.shape[1])
    occurrences = present @ np.eye(*expansion.shape) + present[:, inputs.first_word :] @ grams
    shares = np.bincount(labels) / SIZE
    counts = occurrences.T @ np.eye(3)[labels] + 1.5 * shares
    expected = rel_entr(counts / counts.sum(axis=1, keepdims=True), shares).sum(axis=1)
    bounds = np.append(0, np.cumsum(np.bincount(labels)))
    found = divergences(inputs, len(data.variances), bounds, np.argsort(labels), 1.5)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_log_counts_are_those_of_naive_bayes(inputs, expansion):
    present = as_dense(inputs[:3], len(expansion)) > 0
    logs = MultinomialNB(alpha=0.5).fit(present, LABELS).feature_log_prob_.T
    unseen = np.log(0.5 / ((present.T @ np.eye(4)[LABELS]).sum(axis=0) + 0.5 * len(expansion)))
    bounds, priors = np.arange(5) * (SIZE // 4), np.full(4, 0.5, np.float32)
    each, summed = (np.zeros((len(expansion) - 2, width), np.float32) for width in (4, 1))
    for out in each, summed:
        add_log_counts(inputs, bounds, np.argsort(LABELS), priors, 2.0, out)
    np.testing.assert_allclose(each, 2 * (logs - unseen)[:-2], atol=1e-5)
    np.testing.assert_allclose(summed[:, 0], each.sum(axis=1), rtol=1e-5)


def test_descent_takes_the_steps_of_its_numpy_twin(data, inputs, matrix):
    problem = problem_of(data, inputs, [0.8, 0.25], -0.5, 0.03)
    order = np.random.default_rng(1).integers(SIZE, size=150)
    weights, duals, active = new_rows(matrix.shape[1], 16), new_rows(SIZE, 16), np.zeros(SIZE, bool)
    gain = descend(inputs, problem, order, weights, duals, active)

    variances, gained = np.append(data.variances, [1, 1]), 0
    twin, twin_duals = np.zeros(weights.shape), np.zeros(duals.shape)
    for row in order:
        x, is_own = matrix[row], np.arange(16) == LABELS[row] * 5
        signs, ridges = np.where(is_own, 1, -1), np.where(is_own, 0.25, 0.8)
        slopes = 1 - signs * (x @ twin - 0.5) - ridges * twin_duals[row]
        steps = np.maximum(slopes / (x**2 @ variances + ridges), -twin_duals[row])
        steps *= np.abs(slopes) > 0.03
        twin_duals[row] += steps
        twin += np.outer(variances * x, signs * steps)
        gained += steps @ slopes
    np.testing.assert_allclose(weights, twin, atol=1e-5)
    np.testing.assert_allclose(gain, gained, rtol=1e-4)
    assert active.tolist() == twin_duals.any(axis=1).tolist()


def test_descent_reaches_the_optimum_that_liblinear_finds(data, inputs, matrix):
    problem = problem_of(data, inputs, [0.5, 0.5], 0, 0)
    weights, duals, active = new_rows(matrix.shape[1], 16), new_rows(SIZE, 16), np.zeros(SIZE, bool)
    descend(
        inputs, problem, np.random.default_rng(1).integers(SIZE, size=9000), weights, duals, active
    )
    scaled = matrix * np.sqrt(np.append(data.variances, [1, 1]))
    peer = LinearSVC(C=1, fit_intercept=False, tol=1e-7).fit(scaled, LABELS)
    scores = score_rows(inputs, weights, np.arange(SIZE))[:, ::5]
    np.testing.assert_allclose(scores, peer.decision_function(scaled), atol=1e-3)


def test_stored_weights_score_as_the_dense_ones_do(data, inputs, expansion):
    random, features, known = np.random.default_rng(2), len(data.variances), len(expansion)
    # Rows range from empty to full.
    dense = random.normal(size=(features, 32)) * (
        random.random((features, 32)) < random.random((features, 1))
    )
    dense[:, 20:] = 0
    blocks = [np.ascontiguousarray(block, "f4") for block in np.hsplit(dense, 2)]
    for block in blocks:
        add_char_ngram_weights(inputs, block)
    indices, values = zip(*(large_weights(block, 0.0, 10**6) for block in blocks), strict=True)
    bounds = np.cumsum([0, *map(len, indices)])
    weights = join_blocks(bounds, np.concatenate(indices), np.concatenate(values), features, 20)
    for array in weights:
        array.flags.writeable = False

    texts = [*TEXTS[:5], "cards refunded", "zzz", ""]
    _, rows, new = data.features.encode(Spans.of(PIPELINE.stream(as_block(texts))))
    spelled = np.hstack([np.zeros((3, known)), as_dense(new, features - known)])
    expected = as_dense(rows, known + 3) @ np.vstack([expansion, spelled]) @ dense[:, :20]
    scores = np.zeros((len(texts), 20), np.float32)
    assert add_scores(scores, rows, new, weights, known)[0].tolist() == [True] * 6 + [False] * 2
    np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_a_limit_on_weights_keeps_the_largest():
    weights = np.random.default_rng(3).normal(size=(50, 16)).astype(np.float32)
    indices, values = large_weights(weights, 0.01, 100)
    assert 20 < len(indices) <= 100
    assert sorted(indices) == sorted(np.argsort(-np.abs(weights.ravel()))[: len(indices)])
    assert values.tolist() == weights.ravel()[indices].tolist()


@pytest.mark.parametrize("k", [1, 3, 9])
def test_the_best_labels_are_those_of_a_sort(k):
    scores = np.random.default_rng(4).integers(6, size=(200, 9)).astype(np.float32)
    expected = np.argsort(scores, axis=1, kind="stable")[:, ::-1][:, :k]
    np.testing.assert_array_equal(best_labels(scores, k), expected)
