"""Each mode's scores, against bm25s and against their formulas in NumPy."""

import os
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import bm25s
import numpy as np
import pytest

from tests.harness.programs import BOUNDS_CHECKED
from tests.search.samples import AS_WRITTEN, ids, words_index, zipf_texts
from wordkiln.search.engine import VECTOR_DEPTH, WORD_DEPTH
from wordkiln.search.kernels import cosines as cosine_kernels
from wordkiln.search.kernels import signals
from wordkiln.search.ranking import COSINE, FEEDBACK

QUERIES = [*zipf_texts(40, 3, longest=25), "w0", "w399", "w0 w0 w1 unheard"]


def scorer(texts, **params):
    peer = bm25s.BM25(method="lucene", **params)
    peer.index([text.split() for text in texts], show_progress=False)
    return lambda query: peer.get_scores(query.split())


def assert_best(hits, rows, scores, k):
    expected = np.sort(scores[scores > 0])[::-1][:k]
    np.testing.assert_allclose([hit.score for hit in hits], expected, atol=1e-5)
    np.testing.assert_allclose(scores[rows], expected, atol=1e-5)
    assert len(set(rows)) == len(rows)


def rows_of(hits):
    return [int(hit.id.lstrip("d")) for hit in hits]


@pytest.mark.parametrize("params", [{}, {"k1": 0.0}, {"k1": 3.0, "b": 1.0}])
def test_bm25_finds_the_best_of_bm25s_scores_across_many_windows(params):
    texts = zipf_texts(13_000, 4, longest=14)
    texts[5000:5003] = ["w7 " * 15, "w7 " * 16, "w0 " * 70_000]
    model, score = words_index(texts, text=AS_WRITTEN, params=params), scorer(texts, **params)
    for k in (1, 3, 200):
        for query, hits in zip(QUERIES, model.search_batch(QUERIES, k), strict=True):
            assert_best(hits, rows_of(hits), score(query), k)
            order = [(-hit.score, int(hit.id)) for hit in hits]
            assert order == sorted(order)


@pytest.mark.parametrize("mode", ["bm25", "dense", "hybrid"])
def test_a_narrow_filter_still_gives_k_hits(index, records, mode):
    passes, score = np.arange(len(records)) % 100 == 7, scorer([each["text"] for each in records])
    for query in ("w0 w3", "w1 w90 w2"):
        hits = index.search(query, mode=mode, filter={"shelf": 7})
        assert [hit.fields["shelf"] for hit in hits] == [7] * 10
        if mode == "bm25":
            assert_best(hits, rows_of(hits), score(query) * passes, 10)


def passage_cosines(index, direction):
    arrays = index._version.arrays
    return np.split(arrays["passage_vectors"] @ direction, arrays["passages"][1:-1])


def test_dense_scores_are_the_cosines_of_each_documents_nearest_passage(index):
    for query in QUERIES[:5]:
        [direction] = index.embed([query], normalize=True)
        best = np.array([cosines.max() for cosines in passage_cosines(index, direction)])
        hits = index.search(query, 150, mode="dense")
        assert_best(hits, rows_of(hits), best, 150)
        shown = index.embed([hit.text for hit in hits], normalize=True) @ direction
        np.testing.assert_allclose(shown, [hit.score for hit in hits], atol=1e-5)
        assert ids(index.search(3 * direction, 5)) == ids(hits[:5])


def word_evidence(index, records, query, rows):
    """`close` and `pairs` of `kernels.signals`."""
    documents = [record["text"].split() for record in records]
    frequencies = Counter(word for words in documents for word in set(words))
    idf = {w: np.log((len(records) + 1) / (frequencies[w] + 0.5)) for w in query.split()}
    arrays = index._version.arrays
    words = [*str(arrays["words_text"].data, "utf-8").split("\x1f")[:-1], None]
    for row in rows:
        start, end = arrays["tokens_bounds"][arrays["passages"][row : row + 2]]
        tokens = [words[token] for token in index._kind.segments.stores[0].tokens[start:end]]
        assert [*filter(None, tokens)] == documents[row]
        spans = (set(tokens[at : at + signals.SPAN]) for at in range(len(tokens)))
        close = max(sum(idf.get(word, 0) for word in span) for span in spans)
        counts, norm = Counter(pairwise(tokens)), arrays["postings_norms"][row]
        pairs = sum(
            min(idf[a], idf[b]) * counts[a, b] / (counts[a, b] + norm) for a, b in pairwise(idf)
        )
        yield signals.CLOSE * close + signals.PAIRS * pairs


def test_hybrid_scores_follow_their_formula(index, records):
    score, arrays = scorer([record["text"] for record in records]), index._version.arrays
    for query in ("w0 w1 w0 w40", "w9 w200 w3"):
        by_words = index.search(query, WORD_DEPTH, mode="bm25")
        rows = sorted({*rows_of(by_words + index.search(query, VECTOR_DEPTH, mode="dense"))})
        cosines = passage_cosines(index, index.embed([query], normalize=True)[0])
        nearest = [arrays["passages"][row] + cosines[row].argmax() for row in rows]
        words = score(query)[rows] + list(word_evidence(index, records, query, rows))
        first = words / by_words[0].score + [COSINE * cosines[row].max() for row in rows]
        shares, vectors = np.exp(first / cosine_kernels.FOCUS), arrays["passage_vectors"][nearest]
        expected = np.zeros(len(records))
        expected[rows] = first + FEEDBACK * vectors @ (shares / shares.sum() @ vectors)
        hits = index.search(query, 30)
        assert_best(hits, rows_of(hits), expected, 30)


@pytest.mark.parametrize("mode", ["bm25", "dense", "hybrid"])
def test_hits_do_not_depend_on_k_or_on_the_rest_of_a_batch(index, mode):
    queries = ["w5 w77", {"id": "d50"}, "w399", "unheard", "", {"id": "d3"}]
    queries += [] if mode == "bm25" else [[1.0] * 24]
    batch = index.search_batch(queries, 100, mode=mode)
    assert [hits[:7] for hits in batch] == [index.search(query, 7, mode=mode) for query in queries]
    assert (batch[3], batch[4], len(batch[1])) == ([], [], 100)
    assert "d50" not in ids(batch[1])


def test_the_kernels_stay_within_their_arrays():
    script = """if True:
        import wordkiln
        from tests.search.samples import zipf_texts
        texts = [*zipf_texts(8200, 1, longest=8), "w1 " * 900]
        model = wordkiln.train(texts, "index", params={"dim": 5})
        for mode in ("bm25", "hybrid"):
            found = model.search_batch([*zipf_texts(50, 2), "", {"id": "8200"}], 2, mode=mode)
            model.search_batch(['"w1 w1" 电脑 Café w', "茶"], mode=mode, prefix=True, passages=2)
        assert found[0] and model.duplicates().total
    """
    subprocess.run([sys.executable, "-c", script], env=os.environ | BOUNDS_CHECKED, check=True)
