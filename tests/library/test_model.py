"""What a model does as a Python object, in this process and on a server."""

import os
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from operator import methodcaller

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wordkiln
from tests.harness.texts import TINY, corpus
from wordkiln import errors
from wordkiln.client import JobFailed

WRONG = [
    (lambda model: model.embed(pd.DataFrame({"text": ["king"]})), "one column"),
    (lambda model: model.embed(pl.DataFrame({"text": ["king"]})), "one column"),
    (lambda model: model.embed(np.array([["king"], ["man"]])), "one column"),
    (lambda model: model.embed("king"), "even of one item"),
    (lambda model: model.embed({"text": "king"}), "its values"),
    (lambda model: model.embed(["king", None]), "Item 1 is None.*drop it"),
    (lambda model: model.embed(pd.Series(["king", None])), "Item 1 .*drop it"),
    (lambda model: model.embed(None), "texts: .*list"),
    (lambda model: model.tokenize([object()]), r"texts\[0\]"),
    (lambda model: model.vector(None), r"words\[0\]"),
    (lambda model: model.neighbors(None), "Give a word"),
    (lambda model: model.neighbors("king", 2.5), "k: "),
    (lambda model: model.neighbors([float("nan")] * 4), "finite"),
    (lambda model: model.similarities(["ab"]), "two sides"),
    (lambda model: model.similarities([("a", "b", "c")]), "two sides"),
    (lambda model: model.analogy(["king"], "man"), "even of one item"),
    (lambda model: model.project(["king"], [("man", "woman")]), "even of one item"),
    (lambda model: model.export("out", "word2vec"), "word2vec-text"),
]


@pytest.fixture(params=["local", "remote"])
def either(request):
    return request.getfixturevalue("model" if request.param == "local" else "remote")


def test_it_is_a_collection_of_words(either):
    assert (len(either), either.kind, either.dim) == (6, "words", 4)
    assert list(either) == ["king", "queen", "man", "woman", "river", "lake"]
    assert [word in either for word in ("King", "kin", None)] == [True, False, False]
    assert either["lake"].tolist() == pytest.approx([0.1, 0, 0, 1])
    assert either[["man", "woman"]].tolist() == [[0, 1, 0, 0], [0, 0, 1, 0]]
    with pytest.raises(errors.UnknownWord, match="'king'"):
        either["kin"]


def test_a_tfidf_model_is_a_collection_of_terms(client, terms):
    for each in (terms, client.model(client.push("library-terms", terms).ref)):
        assert (len(each), each.kind, "king" in each, "kin" in each) == (5, "terms", True, False)
        matrix = each.tfidf_matrix(["the king", "", "river river"], weighting="count")
        assert matrix.toarray().tolist() == [[0, 1, 0, 0, 1], [0] * 5, [0, 0, 0, 2, 0]]
        assert each.tfidf_matrix([]).shape == (0, 5)
        with pytest.raises(errors.InvalidInput, match="two sides"):
            each.similarities(["ab"])
        with pytest.raises(errors.InvalidInput, match=r"tfidf, .*queries: .*rank"):
            each["king"]


@pytest.mark.parametrize("column", [tuple, iter, np.array, pd.Series, pl.Series])
def test_any_collection_serves_as_a_list(either, column):
    texts = ["the king", "a lake"]
    np.testing.assert_array_equal(either.embed(column(texts)), either.embed(texts))
    assert either.neighbors(either["lake"], np.int64(2))[1].word == "river"


@pytest.mark.parametrize(("call", "remedy"), WRONG)
def test_wrong_input_gets_the_same_message_here_and_on_a_server(model, remote, call, remedy):
    messages = []
    for each in (model, remote):
        with pytest.raises(errors.InvalidInput, match=remedy) as caught:
            call(each)
        messages.append((caught.value.message, caught.value.param))
    assert messages[0] == messages[1]


def test_a_servers_limits_do_not_apply_in_this_process(model, remote):
    assert model.vocabulary(limit=10**6).total == 6
    with pytest.raises(errors.InvalidInput, match="10,000"):
        remote.vocabulary(limit=10**6)


def test_models_and_errors_travel_to_another_process(model, remote, tmp_path):
    mapped = wordkiln.load(model.save(tmp_path / "saved"))
    shutil.rmtree(tmp_path / "saved")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        found = pool.map(methodcaller("neighbors", "river", 1), [model, mapped, remote])
        assert [nearest.word for [nearest] in found] == ["lake"] * 3
        with pytest.raises(errors.UnknownWord) as caught:
            pool.submit(mapped.vector, "kin").result()
    assert caught.value.param == "words"


def test_a_failed_job_can_be_pickled(client):
    with pytest.raises(JobFailed) as caught:
        client.train("library-empty", texts=["!"])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.job) == (str(caught.value), caught.value.job)


def test_save_replaces_only_a_saved_model(either, terms, tmp_path):
    folder = terms.save(tmp_path / "deep/saved")
    earlier = wordkiln.load(folder)
    assert wordkiln.load(either.save(folder)).kind == "words"
    assert earlier.tfidf(["king"])[0].terms == ["king"]
    assert {path.suffix for path in folder.iterdir()} == {".npy", ".json"}

    (folder / "notes.txt").write_text("mine")
    for occupied in (folder, folder / "notes.txt", tmp_path):
        with pytest.raises(errors.InvalidInput, match="new or empty folder"):
            either.save(occupied)
    assert (folder / "notes.txt").read_text() == "mine"
    assert list(folder.parent.iterdir()) == [folder]


def test_a_save_that_breaks_off_leaves_the_earlier_model(model, terms, tmp_path, monkeypatch):
    folder = terms.save(tmp_path / "saved")

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.save(folder)
    assert list(tmp_path.iterdir()) == [folder]
    assert wordkiln.load(folder).kind == "terms"


@pytest.mark.parametrize(
    "format",
    ["word2vec-text", "word2vec-binary", "glove", "fasttext", "npz", "projector", "wordkiln"],
)
def test_load_opens_what_export_wrote(format, tmp_path):
    lines = corpus().decode().splitlines()
    model = wordkiln.train(lines, "fasttext", params=TINY | {"sample": 0, "buckets": 1000})
    loaded = wordkiln.load(model.export(tmp_path, format))
    assert list(loaded) == list(model)
    np.testing.assert_allclose(loaded[list(model)], model[list(model)], atol=1e-6)
