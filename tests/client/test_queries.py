"""A model behind a server answers as the same version does when `wordkiln.load` opens it."""

import inspect
import shutil

import numpy as np
import pytest
from gensim.models import KeyedVectors

import wordkiln
from tests.client.samples import DOCUMENTS
from tests.harness.publishing import damage
from wordkiln import errors
from wordkiln.client import RemoteModel
from wordkiln.storage.npy import load_npy

WORDS = ["king", "km/h", "国王", "it's", "Queen"]
TEXTS = ["the king", "a piano and a violin", "nothing known", "国王", "river lake"]

DENSE_CALLS = {
    "dim": lambda model: model.dim,
    "vocabulary": lambda model: model.vocabulary("k", 1, 5),
    "vector": lambda model: model.vector("king", normalize=True),
    "vectors": lambda model: model.vectors([*WORDS, "nope"], missing="zeros"),
    "no vectors": lambda model: model.vectors([]),
    "words in an array": lambda model: model.vectors(np.array(WORDS)),
    "lookup": lambda model: model.lookup([*WORDS, "nope"], missing="null"),
    "similarity": lambda model: model.similarity("king", {"text": "the queen"}),
    "similarities": lambda model: model.similarities(
        [("king", word) for word in [*WORDS, "nope"]], metric="euclidean", missing="null"
    ),
    "neighbors": lambda model: model.neighbors("king", 3, exclude=["kingdom"]),
    "within": lambda model: model.neighbors("king", 2, within=["queen", "river", "man"]),
    "of a vector": lambda model: model.neighbors(model.vector("lake")[::-1], 2),
    "neighbors_batch": lambda model: model.neighbors_batch([*WORDS, "nope"], 1, missing="null"),
    "of a matrix": lambda model: model.neighbors_batch(model.vectors(WORDS), 1),
    "no queries": lambda model: model.neighbors_batch([]),
    "analogy": lambda model: model.analogy(["king", "woman"], ["man"], 2, method="mul"),
    "analogy_batch": lambda model: model.analogy_batch(
        ["king - man + woman", {"positive": ["lake"]}, "nope + man"], 1, missing="null"
    ),
    "embed": lambda model: model.embed(TEXTS, pooling="mean", normalize=True),
    "text_vectors": lambda model: model.text_vectors(TEXTS),
    "rank": lambda model: model.rank("violin", TEXTS * 5),
    "tokenize": lambda model: model.tokenize(TEXTS),
    "odd_one_out": lambda model: model.odd_one_out(["king", "queen", "piano"]),
    "project": lambda model: model.project(WORDS),
    "on axes": lambda model: model.project(WORDS, [(["man"], ["woman"])]),
    "phrases": lambda model: model.phrases(),
}
SPARSE_CALLS = {
    "tfidf": lambda model: model.tfidf(TEXTS),
    "tfidf_dense": lambda model: model.tfidf_dense(TEXTS, weighting="bm25"),
    "rank": lambda model: model.rank("the piano", DOCUMENTS, 3),
    "similarity": lambda model: model.similarity("the king", {"text": "the kingdom"}),
}
FAULTS = [
    (errors.UnknownWord, lambda model: model.vector("kingg")),
    (errors.UnknownWord, lambda model: model.analogy("king - nope")),
    (errors.InvalidInput, lambda model: model.neighbors("king", 0)),
    (errors.InvalidInput, lambda model: model.neighbors([1.0, 2.0])),
    (errors.InvalidInput, lambda model: model.vectors("king")),
    (errors.InvalidInput, lambda model: model.vectors(["king"], missing="null")),
    (errors.InvalidInput, lambda model: model.similarity("king", "man", metric="manhattan")),
    (errors.InvalidInput, lambda model: model.tfidf(["king"])),
    (errors.InvalidInput, lambda model: model.next_words("king")),
]


@pytest.fixture(scope="module")
def dense(client, stock, samples):
    return client.model(stock("client-words", "words")), wordkiln.load(samples["words"].folder)


@pytest.fixture(scope="module")
def sparse(client, stock, samples):
    remote = client.model(stock("client-documents", "documents"))
    return remote, wordkiln.load(samples["documents"].folder)


def assert_alike(remote, local):
    if isinstance(local, np.ndarray):
        np.testing.assert_allclose(remote, local, atol=1e-6, strict=True)
    elif isinstance(local, list | tuple):
        assert type(remote) is type(local)
        for pair in zip(remote, local, strict=True):
            assert_alike(*pair)
    else:
        assert remote == pytest.approx(local, abs=1e-6)


@pytest.mark.parametrize("call", DENSE_CALLS)
def test_a_dense_model_answers_the_same_locally_and_remotely(dense, call):
    assert_alike(*map(DENSE_CALLS[call], dense))


@pytest.mark.parametrize("call", SPARSE_CALLS)
def test_a_sparse_model_answers_the_same_locally_and_remotely(sparse, call):
    assert_alike(*map(SPARSE_CALLS[call], sparse))


@pytest.mark.parametrize(("error", "call"), FAULTS)
def test_local_and_remote_models_raise_the_same_error(dense, error, call):
    for model in dense:
        with pytest.raises(error):
            call(model)


def test_every_local_method_is_remote_too_with_the_same_arguments():
    for name, method in inspect.getmembers(wordkiln.Model, inspect.isfunction):
        if not name.startswith("_"):
            remote, local = map(inspect.signature, (getattr(RemoteModel, name), method))
            assert list(remote.parameters) == list(local.parameters)


def test_the_answers_are_the_known_ones(dense):
    remote, _ = dense
    assert remote.analogy("king - man + woman")[0].word == "queen"
    assert remote.analogy("国王 - 男人 + 女人")[0].word == "女王"
    np.testing.assert_array_equal(
        remote.vector("king"), np.float32([1, 1, 0, 0, 0, 0]), strict=True
    )


def test_one_version_answers_a_split_batch_while_its_alias_moves(client, stock, monkeypatch):
    model = client.model(stock("client-moving", "words", "later"))

    def roll_back_between_parts(stream):
        client.promote("client-moving", 1)
        return load_npy(stream)

    monkeypatch.setattr("wordkiln.client.remote_model.load_npy", roll_back_between_parts)
    assert model.vectors(["river"] * 6)[:, 0].tolist() == [1] * 6
    assert model.vector("river")[0] == 0


def test_a_pinned_model_stays_when_its_alias_moves(client, stock):
    model = client.model(stock("client-pinned", "words", "later"))
    pinned = model.pin()
    assert client.promote("client-pinned", 1)["previous"] == 2
    assert (model.info()["version"], pinned.info()["version"]) == (1, 2)
    assert pinned.compare("client-pinned@1")["words"]["added_words"] == ["flute"]


def test_gensim_loads_an_export(dense, tmp_path):
    remote, local = dense
    loaded = KeyedVectors.load_word2vec_format(
        remote.export(tmp_path, "word2vec-binary"), binary=True
    )
    np.testing.assert_array_equal(loaded["国王"], local.vector("国王"))


@pytest.mark.parametrize("target", ["absent/", "absent/vectors.txt"])
def test_an_export_into_a_missing_folder_writes_nothing(dense, tmp_path, target):
    with pytest.raises(errors.NotFound, match=r"no folder .*absent"):
        dense[0].export(f"{tmp_path}/{target}")
    assert not list(tmp_path.iterdir())


def test_load_refuses_what_is_not_a_sound_version(samples, tmp_path):
    with pytest.raises(errors.NotFound, match=r"manifest\.json"):
        wordkiln.load(tmp_path)
    copy = shutil.copytree(samples["words"].folder, tmp_path / "copy")
    damage(copy / "vectors.npy")
    with pytest.raises(errors.DamagedVersion, match=r"vectors\.npy"):
        wordkiln.load(copy)
