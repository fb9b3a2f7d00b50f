from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge

from wordkiln.core.context import JobContext, Source
from wordkiln.encoders.spec.distill import DistillJob
from wordkiln.encoders.train.distill import fitting
from wordkiln.encoders.train.distill.least_squares import SparseMatrix, solve_ridge
from wordkiln.encoders.train.distill.ngrams import choose_hasher, fit_ngrams, ngram_means
from wordkiln.encoders.train.distill.passages import PASSAGE_BYTES, sample_passages, split_passages
from wordkiln.encoders.train.distill.projection import lengths, unit
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.subwords import Subwords


def ignore(_):
    pass


def random_matrix(random, shape, entries):
    rows, columns = (random.integers(size, size=entries) for size in shape)
    values = random.uniform(0.5, 2, entries)
    return SparseMatrix.of(rows, columns, values, shape), sparse.coo_array(
        (values, (rows, columns)), shape
    ).toarray()


def test_sparse_products_equal_scipys():
    random = np.random.default_rng(0)
    ours, theirs = random_matrix(random, (40, 30), 90)
    dense, some = random.standard_normal((40, 16), np.float32), np.array([0, 7, 8, 29])
    assert np.allclose(ours @ dense[:30], theirs @ dense[:30], atol=1e-5)
    assert np.allclose(ours.transposed() @ dense, theirs.T @ dense, atol=1e-5)
    assert np.allclose(ours.take(some) @ dense[:30], theirs[some] @ dense[:30], atol=1e-5)
    assert np.allclose(ours.take_columns(some) @ dense[:4], theirs[:, some] @ dense[:4], atol=1e-5)


def test_ridge_equals_scikit_learns():
    random = np.random.default_rng(1)
    ours, theirs = random_matrix(random, (60, 25), 200)
    targets, prior = (random.standard_normal((rows, 16), np.float32) for rows in (60, 25))
    solved = solve_ridge(ours, targets, np.full(25, 0.7, np.float32), 200, ignore, prior)
    change = Ridge(0.7, fit_intercept=False).fit(theirs, targets - theirs @ prior).coef_.T
    assert np.allclose(solved, prior + change, atol=1e-3)


@pytest.fixture
def truth():
    """A table, and examples whose targets it gives exactly."""
    random = np.random.default_rng(2)
    features = random.standard_normal((50, 2))
    table = unit(random.standard_normal((50, 16), np.float32))
    table *= np.exp(0.6 * features[:, :1]).astype(np.float32)
    bags, _ = random_matrix(random, (600, 50), 8000)
    return table, features, fitting.Examples(bags, unit(bags @ table), np.ones(600, np.float32))


def test_the_weights_of_words_are_recovered_from_their_features(truth):
    table, features, examples = truth
    fitted = unit(table)
    fitting.fit_lengths(fitted, features, examples)
    assert np.allclose(lengths(fitted), lengths(table) / np.median(lengths(table)), rtol=0.05)


def test_the_map_undoes_much_of_a_distortion(truth):
    table, _, examples = truth
    distorted = table * np.linspace(0.4, 1.6, 16, dtype=np.float32)
    before = 1 - examples.cosine(distorted)
    fitting.fit_map(distorted, examples)
    assert 1 - examples.cosine(distorted) < before / 2


def test_rows_move_to_the_truth_unless_they_are_frozen(truth):
    table, _, examples = truth
    start = table + 0.1 * np.random.default_rng(3).standard_normal(table.shape, np.float32)
    start[0] = table[0]
    fitted, penalties = start.copy(), np.r_[np.inf, [1e-3] * 49].astype(np.float32)
    for _ in range(4):
        fitting.fit_rows(fitted, start, penalties, examples, 10, ignore)
    assert examples.cosine(start) < 0.97 < 0.999 < examples.cosine(fitted)
    assert (fitted[0] == start[0]).all()


def test_unknown_words_are_fitted_with_the_ngram_vectors_that_queries_use():
    words = ["guitar", "guitars", "river", "银行", "银河"]
    vectors = np.random.default_rng(4).standard_normal((5, 16), np.float32)
    hasher = choose_hasher(words)
    assert (hasher.min_n, choose_hasher(words[:3]).min_n) == (1, 3)
    buckets, rows = fit_ngrams(words, vectors, hasher, 40, ignore)
    served = Subwords(hasher, buckets, rows, vectors[:0])
    unknown = ["guitarist", "行", "河流"]
    assert len(buckets) == 40
    assert np.allclose(
        ngram_means(unknown, hasher, buckets) @ rows, [*map(served.vector, unknown)], atol=1e-6
    )


def test_the_sample_is_the_same_however_the_corpus_is_ordered_and_split(tmp_path):
    texts, sources = [f"text number {number}" for number in range(500)], {}
    for name, part in {"all": texts, "late": texts[:199:-1], "early": texts[:250]}.items():
        (tmp_path / name).write_text("\n".join(part))
        sources[name] = Source(name, tmp_path / name)

    def sample(*files):
        params = {"teacher": "unused", "sample_mb": 0.001}
        job = DistillJob(model="m", algorithm="distill", files=files, params=params)
        return sample_passages(job, TextPipeline(job.text), JobContext(sources, tmp_path))

    whole = sample("all")
    with mock.patch("wordkiln.training.corpus.reading.BLOCK_CHARS", 100):
        assert sample("late", "early") == whole
    assert 980 < len("".join(whole.passages)) <= 1000
    assert not whole.is_whole


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(["word ", "Ends. ", "x" * 90, "汉字" * 20, "。", "，", "😀" * 30, "\n"]),
        max_size=60,
    )
)
def test_passages_are_short_and_lose_nothing(parts):
    document = "".join(parts)
    passages = [passage.decode() for passage in split_passages(document.encode())]
    assert all(0 < len(passage.encode()) <= PASSAGE_BYTES for passage in passages)
    assert "".join("".join(passages).split()) == "".join(document.split())


@pytest.mark.parametrize(
    ("sentence", "end"), [("One two three four. ", "."), ("这是一个句子。", "。")]
)
def test_passages_end_where_sentences_do(sentence, end):
    passages = [passage.decode() for passage in split_passages((sentence * 50).encode())]
    assert len(passages) > 3
    assert all(passage.endswith(end) for passage in passages)
