import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.feature_extraction.text import TfidfTransformer

from wordkiln.core.context import Monitor
from wordkiln.runtime.sharding import Threads
from wordkiln.training.contrastive.examples import LONGEST_PASSAGE, Pairs, Passages
from wordkiln.training.contrastive.kernels.contrastive import new_space, train_batch
from wordkiln.training.contrastive.kernels.passages import LONGEST_SPAN
from wordkiln.training.contrastive.kernels.pooled import by_word, new_places, weigh_texts
from wordkiln.training.contrastive.lsa import fold_in, main_axes
from wordkiln.training.kernels.layers import Layer
from wordkiln.training.kernels.rows import new_rows

WORDS, TEMPERATURE, RATE = 40, 0.2, 0.3


def as_ids(texts):
    return np.array([word for text in texts for word in (*text, -1)], np.int32)


def as_texts(ids):
    return [text[:-1].tolist() for text in np.split(ids, np.flatnonzero(ids < 0) + 1)[:-1]]


def documents(texts):
    ids = as_ids(texts)
    ids.flags.writeable = False
    return Passages.of_documents(ids)


def random_texts(count, seed=0):
    random = np.random.default_rng(seed)
    return [random.integers(WORDS - 1, size=random.integers(1, 30)) for _ in range(count)]


def tfidf(texts, norm=None):
    """scikit-learn's matrix and idf."""
    counts = np.array([np.bincount(text, minlength=WORDS) for text in texts])
    weighting = TfidfTransformer(norm=norm, sublinear_tf=True).fit(counts)
    return weighting.transform(counts).toarray(), weighting.idf_.astype("f4")


def dense(sparse, width):
    matrix = np.zeros((len(sparse.starts) - 1, width))
    rows = np.repeat(range(len(matrix)), np.diff(sparse.starts))
    np.add.at(matrix, (rows, sparse.columns), sparse.values)
    return matrix


def loss_of(matrix, table):
    vectors = matrix @ table
    firsts, seconds = np.split(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 2)
    scores = firsts @ seconds.T / TEMPERATURE
    return (logsumexp(scores, axis=1) - scores.diagonal()).sum()


def pull_of(matrix, table):
    """Minus the temperature times the loss's gradient."""
    lengths = np.linalg.norm(matrix @ table, axis=1, keepdims=True)
    units = matrix @ table / lengths
    firsts, seconds = np.split(units, 2)
    scores = firsts @ seconds.T / TEMPERATURE
    errors = np.eye(len(firsts)) - np.exp(scores - logsumexp(scores, axis=1, keepdims=True))
    neg_grads = np.vstack([errors @ seconds, errors.T @ firsts])
    return matrix.T @ (
        (neg_grads - (neg_grads * units).sum(axis=1, keepdims=True) * units) / lengths
    )


def test_a_batch_is_scikit_learns_sublinear_tfidf_whatever_the_working_space_holds():
    places = new_places(WORDS)
    for seed in range(5):
        texts = [*random_texts(6, seed), np.zeros(0, int), *random_texts(2, seed + 9)]
        expected, idf = tfidf(texts)
        matrix = weigh_texts(as_ids(texts), idf, places)
        np.testing.assert_allclose(dense(matrix, WORDS), expected, rtol=1e-6)
        words, transposed = by_word(matrix, places)
        assert sorted(words) == np.flatnonzero(expected.any(axis=0)).tolist()
        np.testing.assert_allclose(dense(transposed, len(texts)), expected.T[words], rtol=1e-6)


def test_the_twins_pull_is_the_gradient_of_the_loss():
    matrix, _ = tfidf(random_texts(10))
    table, way = np.random.default_rng(0).normal(size=(2, WORDS, 5))
    slope = (loss_of(matrix, table + 1e-6 * way) - loss_of(matrix, table - 1e-6 * way)) / 2e-6
    assert (pull_of(matrix, table) * way).sum() == pytest.approx(-TEMPERATURE * slope)


@pytest.mark.parametrize("dim", [3, 150, 256])
def test_steps_are_adagrad_on_the_softmax_of_cosines(dim):
    table = Layer(new_rows(WORDS, dim), np.full(WORDS, 0.01, np.float32), 0.5)
    table.rows[:, :dim] = np.random.default_rng(0).normal(0, 0.3, (WORDS, dim))
    table.squares[0] = np.inf
    rows, squares = table.rows.astype(float), table.squares.astype(float)
    space = new_space(19, dim, WORDS)
    for pairs in (19, 7, 18):
        texts = random_texts(2 * pairs, pairs)
        matrix, idf = tfidf(texts)

        loss = train_batch(as_ids(texts), idf, table, space, TEMPERATURE, RATE)

        assert loss == pytest.approx(loss_of(matrix, rows), rel=1e-3)
        pull = pull_of(matrix, rows)
        squares += (pull**2).mean(axis=1)
        rows += RATE * table.rate_scale * pull / np.sqrt(squares)[:, None]
        np.testing.assert_allclose(table.rows, rows, atol=2e-4)
        np.testing.assert_allclose(table.squares, squares, rtol=1e-3)


def test_a_text_whose_vector_is_zero_pulls_on_nothing():
    table = Layer(new_rows(4, 2), np.ones(4, np.float32), 1.0)
    table.rows[1:, :2] = [[1, 0], [0, 1], [1, 1]]
    ids, weights = as_ids([[0], [1], [2], [3]]), np.ones(4, np.float32)
    train_batch(ids, weights, table, new_space(2, 2, 4), TEMPERATURE, RATE)
    assert np.isfinite(table.rows).all()
    assert not table.rows[0].any()


def test_a_passage_is_split_into_a_span_of_up_to_half_and_the_rest():
    texts = [list(range(length)) for length in (2, 3, 9, 100)]
    passages, ends = documents(texts), set()
    for seed in range(300):
        cut = as_texts(passages.pairs(np.arange(4), seed))
        for text, span, rest in zip(texts, cut[:4], cut[4:], strict=True):
            assert rest[: span[0]] + span + rest[span[0] :] == text
            assert len(span) <= min(LONGEST_SPAN, (len(text) + 1) // 2)
        ends |= {cut[3][0], cut[3][-1]}
    assert {0, 99} <= ends


def test_long_documents_become_passages_of_equal_length_and_lose_no_word():
    texts = [[], [1], list(range(2 * LONGEST_PASSAGE + 1)), [], list(range(LONGEST_PASSAGE))]
    passages = as_texts(documents(texts).shortened().texts())
    assert np.concatenate(passages).tolist() == [word for text in texts for word in text]
    assert len(passages) == 5
    assert np.ptp([len(passage) for passage in passages[1:4]]) <= 1


def test_pairs_stay_together_past_empty_texts_and_long_ones_are_sampled_all_over():
    long = list(range(2 * LONGEST_PASSAGE))
    pairs = Pairs.of(documents([[1], [2], [], [3], [4], [], [5, 6], long]))
    drawn = [as_texts(pairs.pairs(np.arange(len(pairs)), seed)) for seed in range(2000)]
    assert all(texts[:3] == [[1], [5, 6], [2]] for texts in drawn)
    assert {word for texts in drawn for word in texts[3]} == set(long)


@pytest.mark.parametrize(("count", "dim"), [(12, 20), (200, 50), (200, 4)])
def test_the_decomposition_is_numpys_svd(count, dim):
    # Four topics of unequal size, which stand well clear of the other axes.
    topics = np.random.default_rng(0).choice(4, count, p=[0.4, 0.3, 0.2, 0.1])
    drawn = zip(random_texts(count), topics, strict=True)
    texts = [np.r_[text, 0:9] % 10 + 10 * topic for text, topic in drawn]
    matrix, idf = tfidf(texts, "l2")
    _, expected, turns = np.linalg.svd(matrix)
    rank = min(dim, np.linalg.matrix_rank(matrix))

    axes, values = main_axes(documents(texts), idf, dim, 1, Monitor())

    np.testing.assert_allclose(values, expected[:rank], rtol=1e-3)
    np.testing.assert_allclose(axes @ axes.T, turns[:rank].T @ turns[:rank], atol=2e-3)
    folded = fold_in(documents(texts), idf, axes, Threads(2), Monitor())
    np.testing.assert_allclose(folded, matrix.T @ matrix @ axes, atol=1e-4)
