"""A classifier that fastText trained answers as fastText does."""

import fasttext
import numpy as np
import pytest

import wordkiln
from tests.classify.tickets import CUES, tickets
from wordkiln.errors import InvalidInput
from wordkiln.jobs.checks import check_arrays

# fastText fills a tenth of its matrix on each thread, and leaves the rest as it found it.
SETTINGS = {"thread": 11, "verbose": 0, "epoch": 20, "lr": 0.5, "bucket": 500}
TEXTS = [
    *tickets(20, seed=1, noise=0.5)[0],
    "My CARD,  cards\tcard\0chip\u00a0chip",
    "退款 refund naïve 卡片",
    "card __label__refund __label__other chip",
    "password </s> card card card",
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    texts, labels = tickets(300, noise=0.2)
    lines = [f"__label__{label} {text}" for text, label in zip(texts, labels, strict=True)]
    lines += ["__label__退款 __label__Refund 退款 refund"] * 75 + ["__label__rare naïve"] * 3
    path = tmp_path_factory.mktemp("fasttext") / "train.txt"
    path.write_text("\n".join(np.random.default_rng(0).permutation(lines)) + "\n")
    return path


def imported(corpus, folder, job=None, **settings):
    peer = fasttext.train_supervised(str(corpus), **SETTINGS | settings)
    peer.save_model(str(folder / "model.bin"))
    return peer, wordkiln.train(algorithm="import", files=[folder / "model.bin"], **job or {})


@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
@pytest.mark.parametrize(
    "settings",
    [{"dim": 10}, {"dim": 5, "wordNgrams": 3, "minn": 1, "maxn": 4}],
    ids=["words", "ngrams"],
)
def test_labels_and_probabilities_are_fasttexts(corpus, tmp_path, loss, settings):
    peer, model = imported(corpus, tmp_path, loss=loss, **settings)
    check_arrays(model._version)
    assert [f"__label__{label.label}" for label in model.labels()] == peer.labels
    for text, found in zip(TEXTS, model.classify(TEXTS, 7), strict=True):
        theirs = {name[9:]: chance for chance, name in peer.f.predict(text + "\n", -1, 0, "strict")}
        # Its search of the tree gives up on a label below 1e-5.
        assert dict(found) == pytest.approx(dict.fromkeys(dict(found), 0) | theirs, abs=3e-5)
        [(_, first)] = peer.f.predict(text + "\n", 1, 0, "strict")
        assert found[0].label == first[9:]
    [[explained]] = model.classify(["my password locked login"], 1, explain=True)
    assert explained.label == "login"
    assert explained.words[0].word in CUES["login"]


def test_it_is_scored_on_fasttexts_files_and_still_has_its_words(corpus, tmp_path):
    test = tmp_path / "test.txt"
    rows = zip(*tickets(100, seed=2, noise=0.3), strict=True)
    test.write_text("".join(f"__label__{label} {text}\n" for text, label in rows))
    peer, model = imported(corpus, tmp_path, {"evaluation": {"labelled": [test]}}, wordNgrams=2)
    score = model.info()["metrics"]["evaluation"]["test.txt"]
    assert (model.kind, score["accuracy"]) == ("classifier", pytest.approx(peer.test(str(test))[1]))
    np.testing.assert_array_equal(model.vector("card"), peer.get_word_vector("card"))
    assert list(map(type, model.classify(["", "zzz qqq"]))) == [wordkiln.NothingKnown] * 2
    assert model.classify(["card\nchip"]) == model.classify(["card chip"])
    with pytest.raises(InvalidInput, match="was imported"):
        wordkiln.train(["a", "b"], "classifier", labels=["x", "y"], base=model)


def test_a_limit_on_its_words_imports_only_vectors(corpus, tmp_path):
    _, model = imported(corpus, tmp_path, {"params": {"limit": 5}})
    assert (model.kind, len(model)) == ("words", 5)


def test_another_label_prefix_is_kept_and_passed_over_in_texts(corpus, tmp_path):
    (tmp_path / "other.txt").write_text(corpus.read_text().replace("__label__", "#"))
    peer, model = imported(tmp_path / "other.txt", tmp_path, label="#", wordNgrams=2)
    [(chance, name)] = peer.f.predict("my #login card\n", 1, 0, "strict")
    assert model.classify(["my #login card"]) == [[(name, pytest.approx(chance, abs=3e-5))]]
