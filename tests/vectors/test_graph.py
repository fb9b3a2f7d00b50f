"""The approximate index."""

import numpy as np
import pytest
from gensim.models import KeyedVectors

from wordkiln.training.context import Monitor
from wordkiln.vectors import graph


class Listener(Monitor):
    def __init__(self):
        super().__init__()
        self.heard = []

    def report(self, progress, snapshot=None):
        self.heard.append(progress)


@pytest.fixture(autouse=True)
def cheap_graph(monkeypatch):
    """As if the vocabulary were a thousand times as large."""
    monkeypatch.setattr(graph, "_ROWS_PER_PROPOSAL", 1)


@pytest.fixture
def proposals(monkeypatch):
    """The breadth of each search that the graph is asked."""
    breadths, propose = [], graph.propose
    monkeypatch.setattr(graph, "propose", lambda *args: breadths.append(args[2]) or propose(*args))
    return breadths


@pytest.fixture(scope="module")
def indexed(imported, by_word):
    return imported(by_word, index="approximate")


def test_recall_is_measured_stored_and_true_of_other_queries(indexed, theirs):
    index = indexed.info()["metrics"]["index"]
    assert index["kind"] == "approximate"
    assert index["recall_at_10"] >= 0.95
    queries = [theirs.vectors[row] + theirs.vectors[row + 1] for row in range(200)]
    found = [dict(neighbors) for neighbors in indexed.neighbors_batch(queries)]
    best = [dict(theirs.similar_by_vector(query)) for query in queries]
    assert sum(len(a.keys() & b.keys()) for a, b in zip(found, best, strict=True)) >= 0.95 * 2000


def test_analogies_are_searched_as_broadly_as_their_recall_needs(imported, proposals):
    # In groups of 12, a word's neighbours are easy to find and an analogy's are hard.
    random, theirs = np.random.default_rng(0), KeyedVectors(100)
    vectors = random.normal(size=(1000, 1, 100)) + random.normal(size=(1000, 12, 100))
    theirs.add_vectors([f"w{row}" for row in range(12_000)], vectors.reshape(-1, 100))
    words = theirs.index_to_key
    model = imported(dict(zip(words, theirs.vectors, strict=True)), index="approximate")
    assert model.info()["metrics"]["index"]["analogy_recall_at_10"] >= 0.95
    found = 0
    for a, b, c in random.choice(words, (1000, 3), replace=False):
        best = dict(theirs.most_similar([a, b], [c]))
        found += len(best.keys() & dict(model.analogy(f"{a} + {b} - {c}")).keys())
    assert found >= 0.95 * 10_000
    model.neighbors("w1")
    *for_analogies, for_a_word = proposals
    assert len(for_analogies) == 1000
    assert for_a_word < 0.8 * min(for_analogies)


def test_a_batch_takes_one_exact_pass_when_that_is_quicker(indexed, ours, proposals, monkeypatch):
    indexed.neighbors("w1")
    [breadth] = proposals
    monkeypatch.setattr(graph, "_ROWS_PER_PROPOSAL", 3000 / breadth / 3)
    indexed.neighbors_batch(["w1", "w2"])
    assert len(proposals) == 3
    words = ["w1", "w2", "w3", "w4"]
    assert indexed.neighbors_batch(words) == ours.neighbors_batch(words)
    assert len(proposals) == 3


def test_the_job_shows_progress_and_says_when_the_index_is_useless(imported, by_word, monkeypatch):
    monkeypatch.undo()
    monitor = Listener()
    imported(by_word, index="approximate", monitor=monitor)
    assert any(0 < each.fraction < 1 for each in monitor.heard if each.stage == "indexing")
    [warning] = monitor.warnings
    assert "Exact search is quicker" in warning


def test_an_index_that_misses_the_recall_is_left_out(imported, by_word, ours, monkeypatch):
    monkeypatch.setattr("wordkiln.training.words.indexing._BREADTHS", [5])
    monitor = Monitor()
    model = imported(by_word, index="approximate", monitor=monitor)
    assert model.info()["metrics"]["index"]["kind"] == "exact"
    assert "left out" in monitor.warnings[0]
    assert model.neighbors("w1") == ours.neighbors("w1")


def test_only_exact_and_restricted_queries_pass_over_the_graph(indexed, ours, proposals):
    assert indexed.neighbors("w1", exact=True) == ours.neighbors("w1")
    assert indexed.neighbors("w1", top_words=99) == ours.neighbors("w1", top_words=99)
    assert indexed.analogy("w1 - w2 + w3", exact=True) == ours.analogy("w1 - w2 + w3")
    assert not proposals
    indexed.neighbors("w1")
    assert proposals


def test_the_graph_gives_k_results_whatever_is_excluded(indexed, ours):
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
