import os
import subprocess
import sys

import numpy as np
import pytest

from tests.words.train.topics import TOPICS, topic_text, topics_are_apart, vectors_of
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.training import memory
from wordkiln.vectors.embeddings import Embeddings

TEXT = topic_text()
ALGORITHMS = ["word2vec", "fasttext", "glove"]
STILL = {"learning_rate": 1e-9}


def settings(algorithm, **params):
    return ({"epochs": 10} if algorithm == "glove" else {"sample": 0}) | params


@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
@pytest.mark.parametrize(
    "shape",
    [{}, {"num_skips": 2}, {"architecture": "cbow"}, {"architecture": "cbow", "context": "sum"}],
    ids=str,
)
@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext"])
def test_every_architecture_and_loss_learns_the_topics(build_model, algorithm, shape, loss):
    version = build_model(TEXT, algorithm, params=settings(algorithm, loss=loss, **shape))
    losses = version.manifest.metrics["epoch_losses"]
    assert topics_are_apart(version)
    assert losses[-1] < losses[0]
    assert version.arrays["output_weights"].shape == (32 - (loss == "hierarchical"), 100)


def test_wide_windows_and_many_negatives_do_not_overshoot(build_model):
    params = {"sample": 0, "window": 40, "negative": 25, "dim": 3}
    assert build_model(TEXT, params=params).manifest.metrics["loss"] < 26 * np.log(2) / 3


def test_the_end_of_a_very_long_line_is_trained(build_model):
    filler = " ".join(f"w{i % 50}" for i in range(10_000))
    start, end = (
        vectors_of(build_model(filler + " p q" * 500, params={"sample": 0} | rate), "pq")
        for rate in (STILL, {})
    )
    assert np.linalg.norm(end - start, axis=1).min() > 0.5


@pytest.mark.parametrize(
    ("shape", "bound"),
    [
        ({}, 0.1),
        ({"architecture": "cbow"}, 0.1),
        ({"architecture": "cbow", "context": "sum"}, 0.01),
    ],
    ids=str,
)
def test_rows_start_wide_unless_they_are_summed(build_model, shape, bound):
    vectors = build_model(TEXT, params={"sample": 0} | STILL | shape).arrays["vectors"]
    assert np.abs(vectors).max() == pytest.approx(bound, rel=0.01)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("text", "params", "cause"),
    [
        ("a\nb\nc\n" * 9, {}, "no training pairs"),
        ("", {}, "no words|empty"),
        (TEXT, {"min_count": 10**6}, "min_count"),
        ("a a a a a a", {}, "Only one word"),
    ],
    ids=["one word a line", "empty", "min_count", "one word"],
)
def test_a_corpus_with_nothing_to_learn_names_the_cause(
    build_model, algorithm, text, params, cause
):
    with pytest.raises(InvalidInput, match=cause):
        build_model(text, algorithm, params=params)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_divergence_fails_the_job(build_model, algorithm):
    with pytest.raises(InvalidInput, match="diverged"):
        build_model(TEXT, algorithm, params=settings(algorithm, learning_rate=10))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_job_too_large_for_memory_is_refused(build_model, algorithm, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**20)
    with pytest.raises(TooLarge, match=r"needs about \d+ MB.*Lower dim"):
        build_model(TEXT, algorithm, params={"dim": 4096})


def test_subsampling_that_drops_most_of_the_text_is_reported(build_model):
    monitor = Monitor()
    build_model(TEXT, monitor=monitor, params={"sample": 1e-4})
    assert "Raise sample" in monitor.warnings[0]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_loss_is_a_mean_whatever_the_threads(build_model, algorithm):
    one, two = (
        build_model(TEXT, algorithm, params=settings(algorithm, threads=threads, epochs=1))
        for threads in (1, 2)
    )
    assert one.manifest.metrics["examples"] == two.manifest.metrics["examples"]
    assert one.manifest.metrics["loss"] == pytest.approx(two.manifest.metrics["loss"], rel=0.2)


def test_one_thread_gives_the_same_bytes_under_any_hash_seed(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    script = """
import pathlib, tempfile
from wordkiln.jobs.run import build_version
from wordkiln.core.context import JobContext, Source
from wordkiln.registry import JOB_SPEC
for algorithm in ("word2vec", "fasttext", "glove"):
    job = {"model": "m", "algorithm": algorithm, "files": ["t"], "params": {"threads": 1}}
    scratch, folder = (pathlib.Path(tempfile.mkdtemp(dir=".")) for _ in range(2))
    context = JobContext({"t": Source("t", pathlib.Path("text"))}, scratch)
    print(build_version(JOB_SPEC.validate_python(job), context, folder).files)
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert b"sha256" in first
    assert first == second


class Keeper(Monitor):
    """Keeps one checkpoint, from the middle of training."""

    checkpoint = None

    def report(self, progress, snapshot=None):
        if snapshot and progress.fraction < 0.5:
            self.checkpoint = {name: array.copy() for name, array in snapshot().items()}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_resuming_gives_the_bytes_of_an_unbroken_run(build_model, algorithm):
    params, first, second = settings(algorithm, threads=1), Keeper(), Keeper()
    whole = build_model(TEXT, algorithm, params=params, monitor=first)
    resumed = build_model(
        TEXT, algorithm, params=params, monitor=second, checkpoint=first.checkpoint
    )
    assert second.checkpoint is None  # It did not start again.
    assert resumed.manifest.files == whole.manifest.files


def test_fasttext_gives_a_misspelt_word_its_neighbours(build_model):
    version = build_model(TEXT, "fasttext", params={"sample": 0})
    found = Embeddings.from_version(version).find("birchh")
    scores = [vectors_of(version, topic).mean(axis=0) @ found.vector for topic in TOPICS]
    assert (found.source, np.argmax(scores)) == ("subwords", 1)
    assert version.manifest.metrics["buckets_stored"] < 400
