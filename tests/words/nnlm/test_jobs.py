"""What the language model and word2vec's full softmax promise alike."""

import numpy as np
import pytest

from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.model import Model
from wordkiln.words.train.softmax_learner import MAX_SOFTMAX_WORDS

SMALL = {"dim": 16, "threads": 1}
SOFTMAX = SMALL | {"loss": "softmax", "sample": 0}
JOBS = pytest.mark.parametrize(("algorithm", "params"), [("nnlm", SMALL), ("word2vec", SOFTMAX)])


class Recorder(Monitor):
    def __init__(self):
        super().__init__()
        self.snapshots = []

    def report(self, progress, snapshot=None):
        if snapshot:
            self.snapshots.append({name: array.copy() for name, array in snapshot().items()})


@pytest.fixture(scope="module")
def topics():
    """Each line draws on one of four sets of ten words."""
    random = np.random.default_rng(0)
    lines = ([f"{topic}{n}" for n in random.integers(10, size=8)] for topic in "abcd" * 150)
    return "".join(" ".join(line) + "\n" for line in lines)


@pytest.mark.parametrize(
    "params",
    [{}, {"threads": 2}, {"architecture": "cbow"}, {"architecture": "cbow", "context": "sum"}],
)
def test_the_full_softmax_finds_each_words_topic(build_model, topics, params):
    version = build_model(topics, params=SOFTMAX | params)
    for topic in "abcd":
        assert {near.word[0] for near in Model(version).neighbors(f"{topic}0", 9)} == {topic}
    # The best that can be done is to know the topic.
    assert version.manifest.metrics["loss"] == pytest.approx(np.log(10), abs=0.1)


@JOBS
def test_a_resumed_job_gives_the_same_bytes(build_model, topics, algorithm, params):
    first, second, params = Recorder(), Recorder(), params | {"epochs": 2}
    whole = build_model(topics, algorithm, params=params, monitor=first)
    checkpoint = first.snapshots[3]
    resumed = build_model(topics, algorithm, params=params, monitor=second, checkpoint=checkpoint)
    assert len(second.snapshots) == len(first.snapshots) - 4
    assert resumed.manifest.metrics == whole.manifest.metrics
    for name, array in whole.arrays.items():
        assert resumed.arrays[name].tobytes() == array.tobytes(), name


@JOBS
def test_divergence_fails_the_job(build_model, topics, algorithm, params):
    with pytest.raises(InvalidInput, match=r"diverged.*learning_rate"):
        build_model(topics, algorithm, params=params | {"learning_rate": 10})


@pytest.mark.parametrize(
    ("algorithm", "others"), [("nnlm", "sampled"), ("word2vec", "negative or hierarchical")]
)
def test_the_full_softmax_is_refused_past_its_vocabulary_size(build_model, algorithm, others):
    text = " ".join(f"w{n}" for n in range(MAX_SOFTMAX_WORDS + 1))
    with pytest.raises(
        TooLarge, match=f"20,000 words.*20,001. Set loss to {others}, set max_vocab"
    ):
        build_model(text, algorithm, params={"loss": "softmax", "min_count": 1})


def test_a_network_that_cannot_fit_is_refused_with_the_estimate(build_model, topics):
    params = {"dim": 4096, "hidden": 4096, "window": 100, "threads": 1024}
    with pytest.raises(TooLarge, match=r"about [\d,]{9,} MB.*Lower dim, hidden, window"):
        build_model(topics, "nnlm", params=params)
