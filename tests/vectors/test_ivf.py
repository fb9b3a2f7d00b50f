"""The approximate index."""

from dataclasses import replace

import numpy as np
import pytest
from gensim.models import KeyedVectors

import wordkiln
from tests.harness.programs import ROOT
from tests.search.samples import zipf_texts
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput
from wordkiln.jobs.checks import check_arrays
from wordkiln.vectors import ivf as clusters


class Listener(Monitor):
    def __init__(self):
        super().__init__()
        self.heard = []

    def report(self, progress, snapshot=None):
        self.heard.append(progress)


@pytest.fixture(autouse=True)
def cheap_clusters(monkeypatch):
    """As if the vocabulary were far larger."""
    for cost in ("_FIXED_COST", "_ESTIMATE_COST", "_SCORE_COST"):
        monkeypatch.setattr(clusters, cost, 0)


@pytest.fixture
def efforts(monkeypatch):
    """That of each search that reads the clusters."""
    seen, probe = [], clusters.ClusteredSearch.probe
    monkeypatch.setattr(
        clusters.ClusteredSearch, "probe", lambda *args: seen.extend(args[2]) or probe(*args)
    )
    return seen


@pytest.fixture(scope="module")
def indexed(imported, by_word):
    return imported(by_word, index="approximate")


def test_recall_is_measured_stored_and_true_of_other_queries(indexed, theirs, efforts):
    index = indexed.info()["metrics"]["index"]
    assert index["kind"] == "approximate"
    assert index["recall_at_10"] >= 0.95
    queries = [theirs.vectors[row] + theirs.vectors[row + 1] for row in range(200)]
    found = [dict(indexed.neighbors(query)) for query in queries]
    assert len(efforts) == 200
    best = [dict(theirs.similar_by_vector(query)) for query in queries]
    assert sum(len(a.keys() & b.keys()) for a, b in zip(found, best, strict=True)) >= 0.95 * 2000


def test_analogies_are_searched_as_broadly_as_their_recall_needs(imported, efforts):
    # In groups of 12, a word's neighbours are easy to find and an analogy's are hard.
    random, theirs = np.random.default_rng(0), KeyedVectors(100)
    vectors = random.normal(size=(1000, 1, 100)) + random.normal(size=(1000, 12, 100))
    theirs.add_vectors([f"w{row}" for row in range(12_000)], vectors.reshape(-1, 100))
    words = theirs.index_to_key
    model = imported(dict(zip(words, theirs.vectors, strict=True)), index="approximate")
    assert model.info()["metrics"]["index"]["analogy_recall_at_10"] >= 0.95
    found = 0
    efforts.clear()
    for a, b, c in random.choice(words, (1000, 3), replace=False):
        best = dict(theirs.most_similar([a, b], [c]))
        found += len(best.keys() & dict(model.analogy(f"{a} + {b} - {c}")).keys())
    assert found >= 0.95 * 10_000
    model.neighbors("w1")
    *for_analogies, for_a_word = efforts
    assert len(for_analogies) == 1000
    assert for_a_word.probes < 0.8 * min(for_analogies).probes


def test_a_batch_takes_one_exact_pass_when_that_is_quicker(indexed, ours, efforts, monkeypatch):
    indexed.neighbors("w1")
    [effort] = efforts
    monkeypatch.setattr(clusters, "_SCORE_COST", 800 / effort.depth)
    indexed.neighbors_batch(["w1", "w2"])
    assert len(efforts) == 3
    words = ["w1", "w2", "w3", "w4"]
    assert indexed.neighbors_batch(words) == ours.neighbors_batch(words)
    assert len(efforts) == 3


def test_the_job_shows_progress_and_says_when_the_index_is_useless(imported, by_word, monkeypatch):
    monkeypatch.undo()
    monitor = Listener()
    imported(by_word, index="approximate", monitor=monitor)
    assert any(0 < each.fraction < 1 for each in monitor.heard if each.stage == "clustering")
    [warning] = monitor.warnings
    assert "Exact search is quicker" in warning


def test_an_index_that_misses_the_recall_is_left_out(imported, by_word, ours, monkeypatch):
    monkeypatch.setattr("wordkiln.training.ivf.build._DEPTHS", [5])
    monitor = Monitor()
    model = imported(by_word, index="approximate", monitor=monitor)
    assert model.info()["metrics"]["index"]["kind"] == "exact"
    assert "left out" in monitor.warnings[0]
    assert model.neighbors("w1") == ours.neighbors("w1")


def test_only_exact_and_restricted_queries_pass_over_the_index(indexed, ours, efforts):
    assert indexed.neighbors("w1", exact=True) == ours.neighbors("w1")
    assert indexed.neighbors("w1", top_words=99) == ours.neighbors("w1", top_words=99)
    assert indexed.analogy("w1 - w2 + w3", exact=True) == ours.analogy("w1 - w2 + w3")
    assert not efforts
    indexed.neighbors("w1")
    assert efforts


def test_the_index_gives_k_results_whatever_is_excluded(indexed, ours):
    nearest = [word for word, _ in ours.neighbors("w1", 300)]
    found = dict(indexed.neighbors("w1", 200, exclude=nearest))
    assert len(found) == 200
    assert found.keys().isdisjoint([*nearest, "w1"])


@pytest.mark.parametrize(
    "vectors", [{"zero": [0, 0]}, {"a": [1, 0]}, {"a": [1, 0], "b": [1, 1], "zero": [0, 0]}]
)
def test_a_tiny_vocabulary_can_be_indexed(imported, vectors):
    found = imported(vectors, index="approximate").neighbors([1, 0])
    assert [word for word, _ in found] == [word for word in vectors if word != "zero"]


def test_vectors_that_all_point_one_way_are_told_apart(imported, theirs):
    vectors = theirs.get_normed_vectors() + 5
    model = imported(dict(zip(theirs.index_to_key, vectors, strict=True)), index="approximate")
    assert model.info()["metrics"]["index"]["kind"] == "approximate"
    arrays = model._version.arrays
    assert arrays["cluster_efforts"][0, 0] < len(arrays["cluster_centres"]) / 4


def test_clusters_with_too_few_answers_give_way_to_exact_search(indexed, ours):
    arrays = {**indexed._version.arrays, "cluster_efforts": np.array([[1, 0], [1, 0]])}
    lazy = wordkiln.Model(replace(indexed._version, arrays=arrays))
    assert lazy.neighbors("w1") == ours.neighbors("w1")


def test_a_pushed_index_may_not_list_a_row_twice(indexed):
    arrays = dict(indexed._version.arrays)
    arrays["cluster_rows"] = arrays["cluster_rows"] // 2
    with pytest.raises(InvalidInput, match="must all differ"):
        check_arrays(replace(indexed._version, arrays=arrays))


@pytest.mark.parametrize(
    "name", ["cluster_centre_biases", "cluster_centre_steps", "cluster_factors", "cluster_rotation"]
)
def test_any_numbers_that_pass_the_check_give_true_scores_of_distinct_words(indexed, theirs, name):
    odd = [np.nan, np.inf, -np.inf] if name.endswith("biases") else [1e15, -1e15, 0]
    shape = indexed._version.arrays[name].shape
    numbers = np.random.default_rng(0).choice(np.float32(odd), shape)
    version = replace(indexed._version, arrays={**indexed._version.arrays, name: numbers})
    check_arrays(version)
    found = dict(wordkiln.Model(version).neighbors("w1"))
    assert len(found) == 10
    assert found == pytest.approx({word: theirs.similarity("w1", word) for word in found}, abs=1e-5)


def test_a_version_that_holds_a_graph_opens_and_answers_exactly():
    [graph] = (ROOT / "tests/releases/0.1.0").rglob("graph.npy")
    model = wordkiln.load(graph.parent)
    words, theirs = list(model), KeyedVectors(model.dim)
    theirs.add_vectors(words, np.load(graph.with_name("vectors.npy")))
    for found, best in [
        (model.neighbors("w1"), theirs.most_similar("w1")),
        (model.analogy("w1 + w2 - w3"), theirs.most_similar(["w1", "w2"], ["w3"])),
    ]:
        assert dict(found) == pytest.approx(dict(best), abs=1e-5)


def test_documents_are_found_through_the_index_and_an_update_keeps_it(efforts):
    texts, job = zipf_texts(2000, 1), {"params": {"dim": 24, "threads": 1}, "storage": "int8"}
    exact = wordkiln.train(texts, "index", **job)
    model = wordkiln.train(texts, "index", index="approximate", **job)
    queries = [" ".join(text.split()[:5]) for text in texts[:200]]
    efforts.clear()
    found, best = (
        [{hit.id for hit in side.search(query, mode="dense")} for query in queries]
        for side in (model, exact)
    )
    assert len(efforts) > 190
    assert sum(map(len, map(set.intersection, found, best))) >= 0.95 * sum(map(len, best))
    updated = wordkiln.train(["one more"], "index", base=model)
    assert updated.info()["metrics"]["index"]["recall_at_10"] >= 0.95
    with pytest.raises(InvalidInput, match=r"params\.vectors is null"):
        wordkiln.train(texts, "index", index="approximate", params={"vectors": None})
