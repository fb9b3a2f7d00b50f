"""The same questions, put to gensim and scikit-learn."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

TRIPLES = [(f"w{n}", f"w{n + 100}", f"w{n + 200}") for n in range(25)]


def assert_same(found, expected):
    assert [word for word, _ in found] == [word for word, _ in expected]
    assert [score for _, score in found] == pytest.approx([s for _, s in expected], rel=1e-4)


def test_vectors_and_similarities(ours, theirs):
    for a, b, _ in TRIPLES:
        assert ours.vector(a).tolist() == theirs[a].tolist()
        unit = theirs.get_vector(a, norm=True)
        assert ours.vector(a, normalize=True) == pytest.approx(unit, abs=1e-6)
        assert ours.similarity(a, b) == pytest.approx(theirs.similarity(a, b), abs=1e-6)
        distance = np.linalg.norm(theirs[a] - theirs[b])
        assert ours.similarity(a, b, metric="euclidean") == pytest.approx(distance, rel=1e-5)


@pytest.mark.parametrize("top_words", [None, 500])
def test_neighbours_of_words_and_vectors(ours, theirs, top_words):
    for word, _, _ in TRIPLES:
        expected = theirs.most_similar(word, restrict_vocab=top_words)
        assert_same(ours.neighbors(word, top_words=top_words), expected)
        expected = theirs.similar_by_vector(theirs[word] + 1, restrict_vocab=top_words)
        assert_same(ours.neighbors(theirs[word] + 1, top_words=top_words), expected)


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")  # gensim calls its own
def test_analogies_by_both_methods(ours, theirs):
    for a, b, c in TRIPLES:
        assert_same(ours.analogy(f"{a} - {c} + {b}"), theirs.most_similar([a, b], [c]))
        expected = theirs.most_similar_cosmul([a, b], [c])
        assert_same(ours.analogy([a, b], [c], method="mul"), expected)


def test_within_and_exclude_filter_the_full_ranking(ours, theirs):
    ranking = theirs.most_similar("w0", topn=3000)
    words = [word for word, _ in ranking]
    assert_same(ours.neighbors("w0", 5, exclude=[*words[:3], "unknown"]), ranking[3:8])
    within = ["w0", *words[::100], words[0]]
    assert_same(ours.neighbors("w0", 5, within=within, exclude=words[:1]), ranking[100:600:100])


def test_odd_one_out(ours, theirs):
    for words in TRIPLES:
        assert ours.odd_one_out(words).word == theirs.doesnt_match(words)


def test_mean_pooling(ours, theirs):
    words = ["w1", "w2", "w2", "unknown"]
    expected = theirs.get_mean_vector(words, pre_normalize=False)
    [found] = ours.text_vectors([" ".join(words)], pooling="mean")
    assert (found.tokens, found.known) == (4, 3)
    assert found.vector == pytest.approx(expected, abs=1e-5)


def test_projection_by_pca(ours, theirs):
    words = theirs.index_to_key[:30]
    expected = PCA(3).fit_transform(theirs.get_normed_vectors()[:30].astype(np.float64))
    found = [point.coordinates for point in ours.project(words, dimensions=3)]
    np.testing.assert_allclose(found, expected, atol=1e-4)
