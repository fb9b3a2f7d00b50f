"""Jobs on a real Ray cluster: a head, and two nodes with one CPU each."""

import os
import random
from contextlib import suppress

import numpy as np
import psutil
import pytest
import ray

import wordkiln
from benchmarks.ray_nodes import local_cluster
from tests.encoders.pretrained import tiny
from tests.harness.processes import wait_for
from tests.readers.uploads import small_blocks
from tests.words.train.topics import topic_text, topics_are_apart, vectors_of
from trainer.cluster.connection import connected
from trainer.cluster.engine import Cluster
from wordkiln.core.context import JobContext, Monitor
from wordkiln.encoders.train import encoding
from wordkiln.errors import InvalidInput

TEXT = topic_text()
PARAMS = {"dim": 16, "epochs": 3, "sample": 0, "threads": 1}


@pytest.fixture(scope="module")
def nodes():
    with local_cluster(1, 1) as nodes, connected(nodes.address):
        yield nodes


@pytest.fixture(scope="module")
def undisturbed(nodes, build_model):
    build_model(TEXT, params=PARAMS)  # Compiles the kernel once, and not in every actor.
    return build_model(TEXT, engine="ray", params=PARAMS)


class Saboteur(Monitor):
    """A monitor that calls `act` once, when training is half done."""

    def __init__(self, act):
        super().__init__()
        self._act, self.checkpoint = act, None

    def report(self, progress, snapshot=None):
        if snapshot and progress.fraction >= 0.5 and self.checkpoint is None:
            self.checkpoint = {name: array.copy() for name, array in snapshot().items()}
            self._act()


def actors_on(*launchers):
    found = []
    for launcher in launchers:
        for process in psutil.Process(launcher.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "".join(process.cmdline()).startswith("ray::Replica"):
                    found.append(process)
    return found


def assert_same(version, other):
    assert version.arrays.keys() == other.arrays.keys()
    for name, array in version.arrays.items():
        assert np.array_equal(array, other.arrays[name]), name


def test_shards_are_spread_over_the_nodes_and_come_back_in_order(nodes):
    results = list(Cluster(None, Monitor()).mapper(lambda at: (at, os.getppid()), range(20)))
    assert [at for at, _ in results] == list(range(20))
    assert len({raylet for _, raylet in results}) == 2


def test_a_task_raises_its_error_as_it_would_on_a_thread(nodes):
    def refuse(_):
        raise InvalidInput("No.", param="files")

    with pytest.raises(InvalidInput) as caught, connected(None):
        list(Cluster(None, Monitor()).mapper(refuse, range(3)))
    assert (type(caught.value), caught.value.param) == (InvalidInput, "files")
    assert str(caught.value) == "No."


def test_a_task_whose_process_dies_is_run_again(nodes, tmp_path):
    def die_once(at):
        if at == 1 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return at

    assert list(Cluster(None, Monitor()).mapper(die_once, range(3))) == [0, 1, 2]
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("tfidf", {"ngram_range": [1, 2]}),
        ("glove", {"dim": 16, "epochs": 2, "threads": 1, "memory_mb": 1}),
    ],
)
def test_counting_gives_the_local_result(nodes, build_model, algorithm, params):
    text = TEXT + "the new york times\n" * 40
    fields = {"params": params, "text": {"phrases": {}, "stop_words": "english"}}
    local = build_model(text, algorithm, **fields)
    with small_blocks(5000):
        assert_same(build_model(text, algorithm, engine="ray", **fields), local)


def test_encoding_gives_the_local_result(nodes, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "_CLUSTER_SHARD_SECONDS", 1e-4)
    encoder, texts = wordkiln.encoder(tiny.write(tmp_path))._kind.encoder, tiny.TEXTS * 4
    local, spread = (
        encoding.encode_texts(encoder, texts, "document", JobContext({}, tmp_path, cluster=cluster))
        for cluster in (None, Cluster(None, Monitor()))
    )
    assert np.array_equal(local, spread)


def test_word2vec_learns_with_an_actor_on_each_node(undisturbed):
    assert topics_are_apart(undisturbed)
    cluster = undisturbed.manifest.metrics["cluster"]
    assert (cluster["actors"], cluster["lost_actors"]) == (2, 0)
    assert cluster["round_bytes"] > 0


def test_fasttext_learns_with_more_actors_than_the_cluster_fits(undisturbed, build_model):
    monitor, params = Monitor(), PARAMS | {"loss": "hierarchical"}
    version = build_model(TEXT, "fasttext", engine="ray", actors=4, params=params, monitor=monitor)
    assert topics_are_apart(version)
    assert "room for 2 of the 4 actors" in monitor.warnings[0]


def test_fine_tuning_leaves_a_frozen_base_where_it_was(undisturbed, build_model):
    text, params = TEXT.replace("cat", "cat kitten"), PARAMS | {"freeze": True}
    tuned = build_model(text, engine="ray", base=undisturbed, params=params)
    old = vectors_of(undisturbed, ["cat", "oak"])
    assert np.array_equal(vectors_of(tuned, ["cat", "oak"]), old)
    assert np.argmax(old @ vectors_of(tuned, ["kitten"])[0]) == 0


@pytest.mark.parametrize(("window", "follows"), [(2, True), ("document", False)])
def test_a_document_window_ignores_the_order_of_items(undisturbed, build_model, window, follows):
    """Baskets are sorted, and each keeps to one of two shelves of 150 items."""
    draw, items = random.Random(1), [f"i{number:03}" for number in range(300)]
    baskets = (sorted(draw.sample(items[at % 2 :: 2], 40)) for at in range(600))
    text = "".join(" ".join(basket) + "\n" for basket in baskets)
    params = PARAMS | {"window": window, "dim": 100}
    vectors = vectors_of(build_model(text, engine="ray", params=params), items)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    gaps = abs((vectors @ vectors.T - 2 * np.eye(300)).argmax(1) - np.arange(300))
    # Two items drawn at random lie 100 apart on average.
    assert gaps.mean() < 20 if follows else gaps.mean() > 80
    assert follows or (gaps % 2 == 0).all()


def test_losing_every_actor_changes_nothing_in_the_result(nodes, undisturbed, build_model):
    def kill_actors():
        for actor in actors_on(*nodes.processes):
            actor.kill()

    monitor = Saboteur(kill_actors)
    version = build_model(TEXT, engine="ray", params=PARAMS, monitor=monitor)
    assert_same(version, undisturbed)
    cluster, usual = (each.manifest.metrics["cluster"] for each in (version, undisturbed))
    assert cluster["lost_actors"] >= 1
    assert (cluster["rounds"], cluster["repeated_rounds"]) == (usual["rounds"], 1)
    assert "lost" in monitor.warnings[0]


def test_a_stopped_job_frees_its_actors_and_resumes_to_the_same_result(
    nodes, undisturbed, build_model
):
    def stop():
        raise InterruptedError

    monitor = Saboteur(stop)
    with pytest.raises(InterruptedError):
        build_model(TEXT, engine="ray", params=PARAMS, monitor=monitor)
    wait_for(lambda: ray.available_resources().get("CPU") == 2, "the CPUs to be free")
    resumed = build_model(TEXT, engine="ray", params=PARAMS, checkpoint=monitor.checkpoint)
    assert_same(resumed, undisturbed)
    rounds = [each.manifest.metrics["cluster"]["rounds"] for each in (resumed, undisturbed)]
    assert rounds[0] < rounds[1]


def test_more_threads_than_any_node_has_are_refused(nodes, build_model):
    with pytest.raises(InvalidInput, match="largest node of the Ray cluster has 1 CPUs"):
        build_model(TEXT, engine="ray", params=PARAMS | {"threads": 2})


def test_the_service_runs_a_job_on_the_cluster_in_its_settings(nodes, undisturbed, machine):
    client = machine.up(ray_address=nodes.address).client
    job = client.train("spread", TEXT.encode(), engine="ray", params=PARAMS)
    assert job["metrics"]["cluster"]["actors"] == 2
    assert job["metrics"]["loss"] == undisturbed.manifest.metrics["loss"]


def test_losing_a_node_changes_nothing_in_the_result(nodes, undisturbed, build_model):
    """It leaves the cluster smaller, so the tests that need two nodes come before it."""

    def cut_power():
        nodes.remove(next(node for node in nodes.processes if actors_on(node)))

    version = build_model(TEXT, engine="ray", params=PARAMS, monitor=Saboteur(cut_power))
    assert_same(version, undisturbed)
    assert version.manifest.metrics["cluster"]["repeated_rounds"] <= 1


def test_actors_learn_on_several_threads_each(nodes, build_model):
    """Last, because it adds larger nodes."""
    nodes.add(2), nodes.add(2)
    version = build_model(TEXT, engine="ray", actors=2, params=PARAMS | {"threads": 2})
    assert topics_are_apart(version)
    assert version.manifest.metrics["cluster"]["threads"] == 2
