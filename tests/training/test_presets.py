import pytest

from tests.training.topics import topic_text, topics_are_apart
from wordkiln.specs.registry import JOB_SPEC

PRESETS = ["fast", "balanced", "best"]


def chosen(algorithm, preset, words, **params):
    job = {"model": "m", "files": ["f"], "algorithm": algorithm, "preset": preset, "params": params}
    return JOB_SPEC.validate_python(job).with_preset(words).params


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext", "glove", "nnlm"])
def test_epochs_rise_with_the_preset_and_fall_with_the_corpus(algorithm):
    small, large = (
        [chosen(algorithm, preset, words).epochs for preset in PRESETS] for words in (10**5, 10**9)
    )
    assert small == sorted(small)
    assert large == sorted(large)
    assert 0 < large[0] <= small[0] < small[-1]


def test_what_the_job_sets_is_kept():
    params = chosen("word2vec", "best", 10**8, dim=100, num_skips=2)
    assert (params.dim, params.architecture, params.negative) == (100, "skipgram", 48)


def test_the_version_records_what_the_preset_chose(build_model):
    version = build_model(topic_text(), preset="balanced")
    assert version.manifest.spec["params"]["epochs"] == 25
    assert topics_are_apart(version)
