"""The approximate index."""

import pytest


@pytest.fixture(scope="module")
def indexed(imported, theirs):
    vectors = dict(zip(theirs.index_to_key, theirs.vectors, strict=True))
    return imported(vectors, index="approximate")


def test_recall_is_measured_stored_and_true_of_other_queries(indexed, theirs):
    index = indexed.info()["metrics"]["index"]
    assert index["kind"] == "approximate"
    assert index["recall_at_10"] >= 0.95
    queries = [theirs.vectors[row] + theirs.vectors[row + 1] for row in range(200)]
    found = [dict(neighbors) for neighbors in indexed.neighbors_batch(queries)]
    best = [dict(theirs.similar_by_vector(query)) for query in queries]
    assert sum(len(a.keys() & b.keys()) for a, b in zip(found, best, strict=True)) >= 0.95 * 2000


def test_only_exact_and_restricted_queries_pass_over_the_graph(indexed, ours, monkeypatch):
    monkeypatch.setattr("wordkiln.vectors.graph._propose", lambda *_: pytest.fail("asked it"))
    assert indexed.neighbors("w1", exact=True) == ours.neighbors("w1")
    assert indexed.neighbors("w1", top_words=99) == ours.neighbors("w1", top_words=99)
    assert indexed.analogy("w1 - w2 + w3", exact=True) == ours.analogy("w1 - w2 + w3")
    with pytest.raises(pytest.fail.Exception, match="asked it"):
        indexed.neighbors("w1")


def test_the_graph_gives_k_results_whatever_is_excluded(indexed, ours):
    nearest = [word for word, _ in ours.neighbors("w1", 300)]
    found = dict(indexed.neighbors("w1", 200, exclude=nearest))
    assert len(found) == 200
    assert found.keys().isdisjoint([*nearest, "w1"])


@pytest.mark.parametrize("vectors", [{"a": [1, 0]}, {"a": [1, 0], "b": [1, 1], "zero": [0, 0]}])
def test_a_tiny_vocabulary_can_be_indexed(imported, vectors):
    found = imported(vectors, index="approximate").neighbors([1, 0])
    assert [word for word, _ in found] == [word for word in vectors if word != "zero"]
