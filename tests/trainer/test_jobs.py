"""Jobs from upload to answer, through `wordkiln up`."""

import hashlib
import json

import pytest

from tests.harness.texts import TINY, VECTORS, corpus

PAIRS = b"cat dog 9\ncar bus 8\ncat bus 2\ncat car 1\n"
MUDDLED = b"4 2\ncat 1 0\ncar 0.9 0.1\ndog 0 1\nbus 0.1 0.9\n"


def live(client, model):
    return client.get(f"/v1/models/{model}").json()


def test_events_follow_a_job_and_its_version_answers_as_soon_as_it_is_reported(service):
    client = service.client
    client.upload("followed.txt", corpus())
    job_id = client.queue("followed", "word2vec", ["followed.txt"], params=TINY | {"epochs": 5})
    with client.stream("GET", f"/v1/admin/jobs/{job_id}/events") as stream:
        events = [json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data:")]
    for ref in ("followed", "followed@1"):
        reply = client.get(f"/v1/models/{ref}/neighbors", params={"word": "w1"})
        assert reply.headers["X-Model-Version"] == "followed@1"
    job = events[-1]
    assert (job["state"], job["version"], job["progress"]["fraction"]) == ("succeeded", 1, 1)
    assert job["progress"]["loss_history"][-1][0] == 1
    assert job["metrics"] == live(client, "followed")["metrics"]
    logged = [json.loads(line) for line in service.log.splitlines() if job_id in line]
    assert "job started" in [line["message"] for line in logged if line.get("job_id") == job_id]


def test_a_job_that_fails_says_why_and_publishes_nothing(service):
    client = service.client
    client.upload("rare.txt", corpus(lines=2))
    job = client.ended(client.queue("rare", "word2vec", ["rare.txt"], params={"min_count": 99}))
    assert (job["state"], job["version"], job["tries"]) == ("failed", None, 1)
    assert "min_count" in job["error"]
    assert client.get("/v1/models/rare/versions").status_code == 404


@pytest.mark.parametrize("stored", [b"other words " * 50, b"not UTF-8: \xff", None])
def test_a_damaged_upload_is_reported_in_place_of_any_error_it_causes(service, stored):
    client, content = service.client, corpus() + b"spoilt\n"
    client.upload("spoilt.txt", content)
    path = service.settings.data_dir / "files" / hashlib.sha256(content).hexdigest()
    path.unlink()
    if stored:
        path.write_bytes(stored)
    job = client.ended(client.queue("spoilt", "tfidf", ["spoilt.txt"]))
    assert (job["state"], job["version"]) == ("failed", None)
    assert "'spoilt.txt' is missing or damaged" in job["error"]


def test_fine_tuning_records_the_parent_and_a_null_alias_moves_nothing(service):
    client = service.client
    client.train("tuned", VECTORS + b"\n", "import")
    params = {"min_count": 1, "threads": 1}
    client.train("tuned", b"cat cow dog\n" * 50, base="tuned", alias=None, params=params)
    assert live(client, "tuned")["version"] == 1
    assert live(client, "tuned@2")["parent"] == "tuned@1"


def test_a_gate_holds_a_worse_version_back_and_lets_an_equal_one_through(service):
    client = service.client
    client.upload("gate.tsv", PAIRS)
    gated = {"evaluation": {"pairs": ["gate.tsv"]}, "gate": {"metrics": ["spearman"]}}
    client.train("gated", VECTORS, "import")  # Not scored: the gate must score it itself.

    worse = client.train("gated", MUDDLED, "import", **gated)
    assert "kept gated@live at version 1: spearman on gate.tsv fell" in worse["held_back"]
    assert worse["held_back"] in worse["warnings"]
    assert (live(client, "gated")["version"], live(client, "gated@2")["version"]) == (1, 2)

    equal = client.train("gated", VECTORS, "import", **gated)
    assert (equal["held_back"], live(client, "gated")["version"]) == (None, 3)
    newest = client.get("/v1/admin/models/gated/alias-moves").json()["data"][0]
    assert (newest["previous"], newest["job_id"]) == (1, equal["id"])


def test_an_evaluation_joins_the_metrics_and_leaves_the_files_alone(service):
    client = service.client
    client.upload("scored.tsv", PAIRS)
    client.train("scored", VECTORS, "import")
    (manifest,) = service.settings.data_dir.glob("versions/scored-*/manifest.json")
    before = manifest.read_bytes()
    queued = client.post("/v1/admin/models/scored/evaluations", json={"pairs": ["scored.tsv"]})
    job = client.succeeded(queued.json()["id"])
    assert job["metrics"]["evaluation"]["scored.tsv"]["spearman"] > 0.9
    assert live(client, "scored")["metrics"]["evaluation"] == job["metrics"]["evaluation"]
    assert (job["version"], manifest.read_bytes()) == (1, before)
