import base64
import io
import math

import numpy as np
import pytest

from tests.app.queries.models import WORDS


def words_of(results):
    return [result["word"] for result in results]


@pytest.mark.parametrize(
    ("word", "key"),
    [
        *((word, word) for word in ["Tea", "tea", "km/h", "c#", "c++", "5%", "?", "国王"]),
        ("King", "king"),
        ("TEA", "tea"),
        ("New York", "new_york"),
    ],
)
def test_a_word_is_found_as_written_and_then_as_folded(ask, word, key):
    found = {"word": word, "key": key, "vector": WORDS[key], "source": "vocabulary"}
    assert ask("vectors", word=word)["data"] == [found]


@pytest.mark.parametrize("word", ["c%", "king!", "", " "])
def test_no_symbol_is_dropped_to_find_a_word(ask, word):
    assert ask("vectors", word=word, status=404)["code"] == "unknown_word"


def test_an_unknown_word_gets_close_spellings(ask):
    error = ask("neighbors", word="quean", status=404)
    assert (error["code"], error["param"]) == ("unknown_word", "word")
    assert "Did you mean 'queen'" in error["message"]


def test_a_word_too_short_for_any_ngram_is_missing(ask):
    body = {"words": ["king", "kings", "q"], "missing": "null"}
    data = ask("vectors", body, model="subwords")["data"]
    assert [row["source"] for row in data] == ["vocabulary", "subwords", "missing"]
    assert [row["vector"] and any(row["vector"]) for row in data] == [True, True, None]


def test_a_batch_of_vectors_is_the_same_in_every_encoding(ask, server):
    body = {"words": ["milk", "unknown", "king"] * 10, "missing": "zeros"}
    expected = [WORDS["milk"], [0] * 4, WORDS["king"]] * 10
    assert [row["vector"] for row in ask("vectors", body)["data"]] == expected
    packed = [row["vector"] for row in ask("vectors", body | {"encoding_format": "base64"})["data"]]
    assert base64.b64decode(packed[0])[:8] == base64.b64decode("AACAPwAAAMA=")
    assert [np.frombuffer(base64.b64decode(row), "<f4").tolist() for row in packed] == expected
    npy = {"Accept": "application/x-npy"}
    reply = server.client.post("/v1/models/wiki/vectors", json=body, headers=npy)
    matrix = np.load(io.BytesIO(reply.content))
    assert (matrix.dtype, matrix.tolist()) == (np.float32, expected)
    assert reply.headers["X-Model-Version"] == "wiki@1"


def test_vocabulary_pages_keep_their_order(ask):
    page = ask("vocabulary", prefix="c", offset=1, limit=2)
    assert (page["total"], words_of(page["data"])) == (4, ["c#", "c"])
    counted = ask("vocabulary", model="subwords", limit=3)["data"]
    assert [(row["word"], row["count"]) for row in counted] == [
        ("the", 120),
        ("a", 60),
        ("and", 60),
    ]


def test_a_cosine_is_never_above_one(ask):
    assert 0.999999 < ask("similarity", a="rounded", b="rounded")["score"] <= 1
    [[best]] = ask("neighbors", {"queries": [{"vector": WORDS["rounded"]}], "k": 1})["results"]
    assert 0.999999 < best["score"] <= 1


def test_a_side_is_a_word_a_text_or_a_vector(ask):
    sides = ["man", {"text": "Man, man!"}, {"vector": [0, 0, 7, 0]}, "unknown", {"text": "unknown"}]
    scores = ask("similarity", {"pairs": [["king", side] for side in sides], "missing": "null"})
    assert scores["scores"] == [pytest.approx(math.sqrt(0.5))] * 3 + [None, None]
    results = ask("neighbors", {"queries": sides, "k": 1, "missing": "null"})["results"]
    assert [found and words_of(found) for found in results[1:]] == [["prince"], ["man"], None, None]


def test_a_zero_vector_is_near_nothing(ask):
    assert ask("similarity", a="nothing", b="king")["score"] == 0
    assert ask("neighbors", word="nothing")["results"] == []
    assert ask("vectors", word="nothing", normalize=True)["data"][0]["vector"] == [0] * 4
    assert ask("neighbors", {"queries": ["king"], "within": ["nothing"]})["results"] == [[]]
    for method in ("add", "mul"):
        results = ask("analogy", positive=["king", "nothing"], negative="man", method=method, k=99)
        assert all(math.isfinite(result["score"]) for result in results["results"])


@pytest.mark.parametrize("k", [100, 10_000])
def test_k_above_the_vocabulary_gives_every_other_word(ask, k):
    found = words_of(ask("neighbors", word="king", k=k)["results"])
    assert sorted(found) == sorted(WORDS.keys() - {"king", "nothing"})


def test_neighbours_can_be_restricted(ask):
    def nearest(**options):
        return words_of(ask("neighbors", {"queries": ["king"], "k": 1, **options})["results"][0])

    assert nearest() == ["prince"]
    assert nearest(exclude=["Prince"]) == ["国王"]
    assert nearest(top_words=5) == ["queen"]
    assert nearest(within=["river", "woman", "king"]) == ["woman"]
    assert nearest(within=[]) == []


@pytest.mark.parametrize("method", ["add", "mul"])
def test_an_analogy_is_the_same_in_every_form(ask, method):
    terms = {"positive": ["king", "woman"], "negative": ["man"]}
    options = {"method": method, "top_words": 9}
    single = ask("analogy", **terms, **options)["results"]
    assert single[0]["word"] == "queen"
    assert {"king", "woman", "man"}.isdisjoint(words_of(single))
    queries = [terms, {"expression": "king - man + woman"}, {"expression": '"c--" - c'}] * 4
    batch = ask("analogy", {"queries": queries, "missing": "null", **options})
    assert batch["results"] == [single, single, None] * 4


def test_odd_one_out_scores_the_words_in_order(ask):
    reply = ask("odd-one-out", {"words": ["king", "x", "River", "queen"], "missing": "null"})
    assert reply["word"] == "River"
    assert reply["scores"][1] is None
    assert reply["scores"][2] < min(reply["scores"][0], reply["scores"][3])


def test_named_axes_place_words_by_their_meaning(ask):
    axes = [[["man"], ["woman"]], [["man", "woman"], ["king", "queen"]]]
    data = ask("project", {"words": ["man", "king", "queen"], "axes": axes})["data"]
    man, king, queen = (point["coordinates"] for point in data)
    assert king[0] < 0 < queen[0]
    assert man[1] < 0 < min(king[1], queen[1])


def test_texts_are_embedded_and_ranked(ask):
    data = ask("embed", {"texts": ["King and queen", "zzz", ""], "pooling": "mean"})["data"]
    assert data == [
        {"vector": [1, 0.5, 1, 0], "tokens": 3, "known": 2},
        {"vector": [0] * 4, "tokens": 1, "known": 0},
        {"vector": [0] * 4, "tokens": 0, "known": 0},
    ]
    ranked = ask("rank", {"query": "king", "texts": ["river", "zzz", "the prince"]})["results"]
    assert [text["index"] for text in ranked] == [2, 1, 0]


def test_a_version_records_its_default_pooling(ask, server):
    pooling = server.client.get("/v1/models/wiki").json()["pooling"]
    body = {"texts": ["the milk"]}
    assert ask("embed", body) == ask("embed", body | {"pooling": pooling})
    assert ask("embed", body) != ask("embed", body | {"pooling": "mean"})


@pytest.mark.parametrize(
    ("route", "asked", "param"),
    [
        ("neighbors", {"word": "king", "k": 0}, "k"),
        ("neighbors", {"word": "king", "k": 10_001}, "k"),
        ("neighbors", {"word": "king", "topn": 3}, "topn"),
        ("neighbors", {}, "word"),
        ("analogy", {}, "positive"),
        ("analogy", {"expression": "king -"}, "expression"),
        ("analogy", {"expression": "king", "positive": "man"}, "expression"),
        ("similarity", {"a": "king", "b": "man", "metric": "manhattan"}, "metric"),
        ("similarity", {"body": {"pairs": [["king", 7.5]]}}, "pairs[0][1]"),
        ("similarity", {"body": {"pairs": [["king", {"vector": [1]}]]}}, "pairs"),
        ("neighbors", {"body": {"queries": [{"vector": [1e39] * 4}]}}, "queries"),
        ("vectors", {"body": {"words": "king"}}, "words"),
        ("odd-one-out", {"body": {"words": ["king"]}}, "words"),
        ("project", {"body": {"words": ["king"], "axes": [[["man"], ["man"]]]}}, "axes"),
        ("neighbors", {"word": "king", "model": "wiki-tfidf"}, "model"),
        ("neighbors", {"word": "king", "model": "wiki@@"}, "model"),
    ],
)
def test_a_bad_question_names_its_field(ask, route, asked, param):
    assert ask(route, status=422, **asked)["param"] == param


@pytest.mark.parametrize("ref", ["other", "wiki@9", "wiki@staging", "wiki@" + "9" * 30])
def test_an_unknown_ref_is_not_found(ask, ref):
    assert ask("vectors", word="king", model=ref, status=404)["type"] == "not_found_error"


def test_by_default_queries_ignore_a_token_and_other_origins_are_not_let_in(server):
    headers = {"Authorization": "Bearer wrong", "Origin": "https://app.example"}
    reply = server.client.get("/v1/models/wiki", headers=headers)
    assert reply.status_code == 200
    assert "Access-Control-Allow-Origin" not in reply.headers
