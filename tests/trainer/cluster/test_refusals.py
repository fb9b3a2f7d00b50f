import socket
import sys

import pytest
from pydantic import ValidationError

from trainer.cluster import on_engine
from trainer.cluster.connection import require_release
from wordkiln.core.context import JobContext
from wordkiln.errors import InvalidInput, Unavailable
from wordkiln.registry import JOB_SPEC


def job(algorithm="word2vec", **fields):
    return JOB_SPEC.validate_python({"model": "m", "algorithm": algorithm, "files": ["a"]} | fields)


def join(address, folder):
    with on_engine(job(engine="ray"), JobContext({}, folder), address):
        pass


@pytest.mark.parametrize(
    ("algorithm", "fields", "message"),
    [
        ("import", {"engine": "ray"}, "engine does not apply to import"),
        ("import", {"preset": "fast"}, "preset does not apply to import"),
        ("tfidf", {"preset": "fast"}, "preset does not apply to tfidf"),
        ("tfidf", {"engine": "ray", "actors": 2}, "actors does not apply to tfidf"),
        ("nnlm", {"engine": "ray"}, "engine does not apply to nnlm"),
        ("glove", {"engine": "ray", "actors": 2}, "actors does not apply to glove"),
        ("word2vec", {"engine": "ray", "params": {"loss": "softmax"}}, "the softmax loss"),
        ("fasttext", {"actors": 2}, "set engine to ray"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(algorithm, fields, message):
    with pytest.raises(ValidationError, match=message):
        job(algorithm, **fields)


@pytest.mark.parametrize("address", [None, "local", "auto", "ray://127.0.0.1:10001", "127.0.0.1:x"])
def test_an_address_must_be_a_host_and_a_port(address, tmp_path):
    with pytest.raises(InvalidInput, match=r"WORDKILN_RAY_ADDRESS .* HOST:PORT"):
        join(address, tmp_path)


def test_a_cluster_that_is_down_fails_the_job_at_once(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="No Ray cluster answers"):
            join(f"127.0.0.1:{deaf.getsockname()[1]}", tmp_path)


def test_a_trainer_without_ray_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InvalidInput, match=r"wordkiln\[ray\]"):
        join(None, tmp_path)


def test_a_node_with_another_release_is_refused():
    with pytest.raises(Unavailable, match="same release"):
        require_release("0.0.0")
