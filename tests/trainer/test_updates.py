"""Jobs that move one alias, on two trainers: none may undo another."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import wordkiln
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import Machine

BM25 = {"vectors": None}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def client(request, tmp_path_factory):
    settings = {}
    if request.param == "postgresql":
        settings["database_url"] = request.getfixturevalue("postgres").new_database()
    with Machine(tmp_path_factory.mktemp("updates"), **settings) as machine:
        server = machine.up()
        machine.worker()
        with closing(wordkiln.Client(server.url, ADMIN_KEY)) as client:
            yield client


def index(client, name, texts, **job):
    records = [{"id": id_, "text": text} for id_, text in texts.items()]
    job = {"params": BM25, "texts": records, "read": {"id_field": "id"}} | job
    return client.train(name, algorithm="index", wait=False, **job)


def contents(client, name):
    return {each.id: each.text for each in client.model(name).documents(limit=10_000).data}


def test_many_writers_leave_what_applying_their_jobs_in_order_would(client):
    expected = {"kept": "the first text"}
    index(client, "faq", expected)

    def write(writer):
        draw, changes = random.Random(writer), []
        for turn in range(4):
            texts = {draw.choice("abcdef"): f"by {writer} in {turn}", f"{writer}.{turn}": "own"}
            remove = [f"{writer}.{turn - 1}"] if turn % 2 else []
            job = index(client, "faq", texts, base="faq", params={"remove": remove})
            changes.append((job, texts, remove))
        return changes

    with ThreadPoolExecutor(5) as writers:
        changes = [change for some in writers.map(write, range(5)) for change in some]
    ended = sorted((client.wait(job.id).version, *change) for job, *change in changes)
    for _, texts, remove in ended:
        expected = {id_: text for id_, text in (expected | texts).items() if id_ not in remove}
    assert [version for version, *_ in ended] == [*range(2, 22)]
    assert contents(client, "faq") == expected


def test_an_update_applies_to_a_slower_rebuild_that_was_queued_before_it(client):
    client.wait(index(client, "help", {"old": "an old page"}).id)
    pages = {str(number): f"page {number} " * 20 for number in range(5000)}
    rebuild = index(client, "help", pages)
    update = index(client, "help", {"new": "a new page"}, base="help@live", params={})
    client.wait(rebuild.id)
    client.wait(update.id)
    assert contents(client, "help").keys() == {*pages, "new"}


def test_two_updates_of_a_classifier_keep_both_labels(client, tmp_path):
    def train(labels, **job):
        rows = [{"text": f"about {name} {n}", "label": name} for name in labels for n in range(3)]
        (file := tmp_path / f"{labels[0]}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return client.train("intents", file, "classifier", wait=False, **job)

    train(["card", "fee"])
    for job in [train([name], base="intents") for name in ("loan", "pin")]:
        client.wait(job.id)
    assert {each.label for each in client.model("intents").labels()} == {
        "card",
        "fee",
        "loan",
        "pin",
    }
