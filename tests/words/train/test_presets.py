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


def test_a_frozen_base_cannot_be_overwritten_so_its_new_words_get_the_whole_preset():
    assert chosen("word2vec", "balanced", 10**5, base="old", freeze=True).epochs == 25


def test_what_the_job_sets_is_kept():
    params = chosen("word2vec", "best", 10**8, dim=100, num_skips=2)
    assert (params.dim, params.architecture, params.negative) == (100, "skipgram", 48)


def test_the_version_records_what_the_preset_chose(build_model):
    version = build_model(topic_text(), preset="balanced")
    assert version.manifest.spec["params"]["epochs"] == 25
    assert topics_are_apart(version)
