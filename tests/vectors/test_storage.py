"""8-bit versions, and copies of a model inside another version."""

import numpy as np
import pytest

import wordkiln
from wordkiln.errors import InvalidInput
from wordkiln.jobs.checks import check_arrays
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.vectors.copies import check_copy, open_copy, store_copy
from wordkiln.vectors.geometry import cosines

WORDS = [f"word{n}" for n in range(640)]
TEXTS = list(map(" ".join, np.random.default_rng(0).choice(WORDS, (400, 20))))
SMALL = {"dim": 100, "epochs": 1, "min_count": 1, "threads": 1, "seed": 1}
JOBS = {
    "word2vec": ("word2vec", {}),
    "hierarchical": ("word2vec", {"loss": "hierarchical"}),
    "fasttext": ("fasttext", {"buckets": 3000, "sample": 0}),
    "glove": ("glove", {}),
    "nnlm": ("nnlm", {"hidden": 16, "window": 1, "held_out": 0}),
}


@pytest.fixture(scope="module", params=JOBS)
def job(request):
    algorithm, params = JOBS[request.param]
    return {"algorithm": algorithm, "params": SMALL | params}


@pytest.fixture(scope="module")
def models(job):
    return [wordkiln.train(TEXTS, **job, storage=storage) for storage in ("float32", "int8")]


def test_a_whole_version_shrinks_to_about_a_quarter(models):
    full, small = (sum(array.nbytes for array in each._version.arrays.values()) for each in models)
    assert small < 0.34 * full


def test_queries_agree_with_float32(models):
    for ask in (
        lambda model: model.vectors(WORDS),
        lambda model: model.embed([*TEXTS, "word1 wordy"]),
    ):
        assert cosines(*map(ask, models)).min() > 0.9995
    for ask in (
        lambda model: model.neighbors("word1"),
        lambda model: model.neighbors("word1", within=WORDS[:40]),
        lambda model: model.analogy("word1 - word2 + word3", method="mul"),
    ):
        full, small = ([near.score for near in ask(model)] for model in models)
        np.testing.assert_allclose(small, full, atol=0.01)
    assert models[1].compare(models[0])["mean_cosine"] > 0.9995
    if "next_words" in models[1].info()["queries"]:
        full, small = (model.next_words("word1", 1)[0].probability for model in models)
        assert small == pytest.approx(full, rel=0.01)


@pytest.mark.parametrize("format", ["word2vec-binary", "fasttext"])
def test_an_export_has_the_vectors_that_are_served(models, format, tmp_path):
    again = wordkiln.load(models[1].export(tmp_path, format, limit=100))
    assert list(again) == list(models[1])[:100]
    assert cosines(again.vectors(list(again)), models[1].vectors(list(again))).min() > 0.9995


def test_fine_tuning_goes_on_as_it_would_from_float32(job, models):
    tuned = [wordkiln.train(TEXTS[:200], **job, base=base).vectors(WORDS) for base in models]
    assert cosines(*tuned).min() > 0.999


def test_every_array_is_checked_when_it_is_pushed(models):
    version = models[1]._version
    check_arrays(version)
    for name in (name for name in version.arrays if name.endswith(("_codes", "_scales", "_width"))):
        for damaged in (version.arrays[name][1:], -version.arrays[name].astype(np.float32)):
            arrays = {**version.arrays, name: damaged}
            with pytest.raises(InvalidInput, match=name.rpartition("_")[0]):
                check_arrays(StoredVersion.in_memory("it", version.manifest, arrays))


def test_a_copy_embeds_as_its_model_does(models):
    texts = ["Word1 word2", "wordy"]
    for model, storage, expected in zip(models[:1] * 2, ["float32", "int8"], models, strict=True):
        arrays = store_copy(model._kind.embeddings, "words_", storage)
        check = ArrayCheck(arrays)
        assert check_copy(check, "words_") == 100
        check.finish()
        vectors = open_copy(arrays, "words_").embed_batch(texts).vectors
        np.testing.assert_array_equal(vectors, expected.embed(texts))


def test_a_model_with_no_vectors_refuses_the_setting():
    with pytest.raises(InvalidInput, match="storage"):
        wordkiln.train(TEXTS, "tfidf", storage="int8")
