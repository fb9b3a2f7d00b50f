from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import ortho_group
from sklearn.neighbors import NearestNeighbors

from wordkiln.core.metrics import MetricChange
from wordkiln.core.queries.versions import CompareRequest
from wordkiln.registry import open_kind
from wordkiln.text.comparison import WordChanges

RANDOM = np.random.default_rng(0)
WORDS = [f"w{n}" for n in range(300)]
VECTORS = RANDOM.normal(size=(len(WORDS), 10))


def compare(before, after, metrics=None, **options):
    metrics = metrics or (before.manifest.metrics, after.manifest.metrics)
    changes = open_kind(after).compare(open_kind(before), CompareRequest(**options), metrics)
    return SimpleNamespace(**changes)


@pytest.fixture(scope="module")
def before(version_of):
    return version_of(WORDS, VECTORS)


def test_added_and_lost_words_are_counted_and_the_first_are_listed(before, version_of):
    after = version_of(["new", *WORDS[3:], "新"], VECTORS[1:])
    assert compare(before, after, limit=2).words == WordChanges(
        shared=297, added=2, lost=3, added_words=["new", "新"], lost_words=["w0", "w1"]
    )


def test_a_word_that_changed_its_meaning_moved_most_even_without_alignment(before, version_of):
    vectors = VECTORS + RANDOM.normal(0, 0.05, VECTORS.shape)
    vectors[217] = VECTORS[5]
    comparison = compare(before, version_of(WORDS, vectors @ ortho_group.rvs(10, random_state=1)))
    moved = comparison.moved[0]
    assert (moved.word, moved.after[0]) == ("w217", "w5")
    assert comparison.neighbors.overlap > 0.85
    assert comparison.mean_cosine < 0.5


def test_neighbours_and_their_overlap_are_scikit_learns(before, version_of):
    vectors = VECTORS[:, :7]
    comparison = compare(before, version_of(WORDS, vectors), k=4, top_words=200)
    search = NearestNeighbors(n_neighbors=4, metric="cosine")
    old, new = (search.fit(matrix[:200]).kneighbors()[1] for matrix in (VECTORS, vectors))
    kept = [len(set(a) & set(b)) / 4 for a, b in zip(old, new, strict=True)]
    assert (comparison.neighbors.words, comparison.mean_cosine) == (200, None)
    assert comparison.neighbors.overlap == pytest.approx(np.mean(kept))
    for moved in comparison.moved:
        row = WORDS.index(moved.word)
        assert moved.before == [WORDS[n] for n in old[row]]
        assert moved.after == [WORDS[n] for n in new[row]]
        assert (moved.overlap, moved.cosine) == (kept[row], None)


def test_a_version_does_not_differ_from_itself(before):
    comparison = compare(before, before)
    assert (comparison.neighbors.overlap, comparison.moved) == (1, [])
    assert comparison.mean_cosine == pytest.approx(1)


@pytest.mark.parametrize(("shared", "k"), [(0, None), (1, None), (2, 1), (4, 3)])
def test_few_shared_words_give_fewer_neighbours(before, version_of, shared, k):
    after = version_of([*WORDS[:shared], "new"], VECTORS[: shared + 1])
    neighbors = compare(before, after).neighbors
    assert (neighbors and neighbors.k) == k


def test_a_tfidf_model_is_compared_by_its_terms(before, build_model):
    comparison = compare(before, build_model("w1 w2\nw2 oak\n", "tfidf"))
    assert (comparison.words.shared, comparison.words.added_words) == (2, ["oak"])
    assert (comparison.neighbors, comparison.moved) == (None, [])


def test_a_score_is_set_only_beside_one_for_the_same_questions(before):
    def score(sha256, spearman):
        conditions = {"kind": "pairs", "sha256": sha256, "top_words": 9, "ignore_case": True}
        return conditions | {"spearman": spearman}

    old = {"loss": 2.0, "evaluation": {"a": score("1", 0.5), "b": score("2", 0.25)}}
    new = {"loss": 1.5, "evaluation": {"renamed": score("1", 0.75), "b": score("3", 1.0)}}
    assert compare(before, before, metrics=(old, new)).metrics == [
        MetricChange("renamed: spearman", 0.5, 0.75, 0.25),
        MetricChange("b: spearman", None, 1.0, None),
        MetricChange("b: spearman", 0.25, None, None),
        MetricChange("loss", 2.0, 1.5, -0.5),
    ]
