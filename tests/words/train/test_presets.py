import pytest

from tests.words.train.topics import topic_text, topics_are_apart
from wordkiln.registry import JOB_SPEC

PRESETS = ["fast", "balanced", "best"]


def chosen(algorithm, preset, words, base=None, **params):
    job = {"model": "m", "files": ["f"], "algorithm": algorithm, "preset": preset, "params": params}
    return JOB_SPEC.validate_python(job | {"base": base}).with_preset(words).params


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext", "glove", "nnlm"])
def test_epochs_rise_with_the_preset_and_fall_with_the_corpus(algorithm):
    small, large = (
        [chosen(algorithm, preset, words).epochs for preset in PRESETS] for words in (10**5, 10**9)
    )
    assert small == sorted(small)
    assert large == sorted(large)
    assert 0 < large[0] <= small[0] < small[-1]


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext", "glove"])
@pytest.mark.parametrize("words", [10**5, 10**7])
def test_with_a_base_no_preset_trains_long_or_hard(algorithm, words):
    plain = chosen(algorithm, None, words).model_dump(exclude={"epochs", "negative", "x_max"})
    for preset in (None, *PRESETS):
        params = chosen(algorithm, preset, words, base="old")
        assert params.epochs <= 8
        assert params.model_dump().items() >= plain.items()


def test_new_words_on_a_frozen_base_get_the_presets_full_epochs():
    frozen = chosen("word2vec", "balanced", 10**5, base="old", freeze=True)
    assert frozen.epochs == chosen("word2vec", "balanced", 10**5).epochs
    assert frozen.epochs > chosen("word2vec", "balanced", 10**5, base="old").epochs


def test_a_preset_fills_in_only_the_params_that_the_job_leaves_out():
    params = chosen("word2vec", "best", 10**8, dim=100, num_skips=2)
    assert (params.dim, params.num_skips, params.architecture) == (100, 2, "skipgram")
    assert params.negative > chosen("word2vec", None, 10**8).negative


def test_the_version_records_what_the_preset_chose(build_model):
    version = build_model(topic_text(), preset="balanced")
    epochs = version.manifest.spec["params"]["epochs"]
    assert epochs == len(version.manifest.metrics["epoch_losses"])
    assert epochs > chosen("word2vec", None, 10**5).epochs
    assert topics_are_apart(version)
