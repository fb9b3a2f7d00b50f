"""An app stores text vectors, and the team trains the model again."""

import csv
import lzma
import random
from contextlib import closing

import numpy as np
import pytest

import wordkiln
from tests.harness.admin import ADMIN_KEY
from tests.words.train.topics import TOPICS, topic_text

pytestmark = pytest.mark.filterwarnings("ignore::wordkiln.errors.TrainingWarning")

LINES = topic_text().splitlines()
SMALL = {"dim": 16, "sample": 0, "threads": 1}


@pytest.fixture(scope="module")
def client(service):
    with closing(wordkiln.Client(service.url, ADMIN_KEY)) as client:
        yield client


@pytest.fixture(scope="module")
def banking(shared_data):
    def rows(part):
        with lzma.open(shared_data / f"tasks/banking77/{part}.csv.xz", "rt", newline="") as file:
            found = list(csv.reader(file))[1:]
        random.Random(0).shuffle(found)
        return [text for text, _ in found], np.array([label for _, label in found])

    return rows("train"), rows("test")


def units(model, texts):
    return model.embed(texts, normalize=True)


@pytest.mark.parametrize("algorithm", ["word2vec", "contrastive"])
def test_stored_vectors_still_find_their_label_after_training_on_more_text(
    client, banking, algorithm
):
    (texts, labels), (queries, answers) = banking
    name, job = f"stored-{algorithm}", {"algorithm": algorithm, "params": {"threads": 1}}
    client.train(name, texts=texts[:8000], **job)
    stored = units(client.model(name), texts[:8000])
    retrained = client.train(name, texts=texts, **job)
    live = client.model(name)
    assert (retrained.held_back, live.info()["version"]) == (None, 2)

    def accuracy(documents):
        return np.mean(labels[(units(live, queries) @ documents.T).argmax(axis=1)] == answers)

    assert accuracy(stored) > max(accuracy(units(live, texts[:8000])) - 0.03, 0.3)


@pytest.mark.parametrize(
    ("name", "texts", "params", "cause"),
    [
        ("wider", LINES, {"dim": 24}, "they have 16 dimensions"),
        (
            "foreign",
            [line.replace(" ", "x ") + "x" for line in LINES],
            {},
            "of sample queries find",
        ),
    ],
)
def test_an_incompatible_version_moves_the_alias_only_without_align_to(
    client, name, texts, params, cause
):
    client.train(name, texts=LINES, params=SMALL)
    held = client.train(name, texts=texts, params=SMALL | params)
    assert cause in held.held_back
    assert "alignment" not in held.metrics
    assert client.model(name).info()["version"] == 1
    wanted = client.train(name, texts=texts, params=SMALL | params, align_to=None)
    assert (wanted.held_back, client.model(name).info()["version"]) == (None, 3)


def test_a_versions_spec_records_align_to_as_auto(client):
    client.train("respecified", texts=LINES, params=SMALL)
    assert client.model("respecified").info()["spec"]["align_to"] == "auto"


def test_a_preset_keeps_the_width_that_it_chose_for_a_smaller_corpus(client):
    client.train("preset", texts=LINES, preset="fast", params=SMALL)
    job = client.train("preset", texts=LINES, preset="fast", params={"sample": 0, "threads": 1})
    assert (job.metrics["stored_vectors"]["dim"], client.model(job.ref).dim) == (16, 16)


def test_frozen_vectors_are_not_rotated(client):
    client.train("frozen", texts=LINES, params=SMALL)
    before = client.model("frozen").vectors(TOPICS[0])
    more = [f"{line} novel" for line in LINES]
    job = client.train("frozen", texts=more, base="frozen", params={"freeze": True, "sample": 0})
    assert np.array_equal(client.model(job.ref).vectors(TOPICS[0]), before)


@pytest.mark.parametrize(
    ("algorithm", "job"),
    [
        ("word2vec", {"params": SMALL, "index": "approximate"}),
        ("fasttext", {"params": SMALL | {"buckets": 1000}, "storage": "int8"}),
        ("contrastive", {"params": {"dim": 16, "threads": 1}}),
        ("nnlm", {"params": {"dim": 16, "threads": 1}}),
    ],
)
def test_a_pushed_version_is_rotated_only_if_it_lies_in_another_space(
    client, tmp_path, algorithm, job
):
    name, first = f"pushed-{algorithm}", wordkiln.train(LINES, algorithm, **job)
    client.push(name, first)
    assert "alignment" not in client.push(name, first).metrics
    assert np.array_equal(client.model(name).vectors(TOPICS[0]), first.vectors(TOPICS[0]))

    words = [word for topic in TOPICS for word in topic]
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16))).Q
    rows = zip(words, first.vectors(words) @ rotation, strict=True)
    (file := tmp_path / "turned.txt").write_text(
        "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows)
    )
    rotated = wordkiln.train(LINES, algorithm, align_to=wordkiln.load(file), **job)
    pushed = client.push(name, rotated)
    assert pushed.held_back is None
    live = client.pull(name, tmp_path / "pulled")
    assert live.info()["spec"]["algorithm"] == algorithm
    cosines = np.einsum("ij,ij->i", units(live, LINES[:50]), units(first, LINES[:50]))
    assert cosines.min() > 0.999
    if algorithm == "nnlm":
        assert dict(live.next_words("cat dog")) == pytest.approx(
            dict(first.next_words("cat dog")), abs=1e-4
        )
