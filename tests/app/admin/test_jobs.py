import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.publishing import publish_blank

JOB = {"model": "wiki", "algorithm": "word2vec", "files": ["a.txt"]}


@pytest.fixture(autouse=True)
def _uploaded(admin):
    admin.put("/files/a.txt", content=b"a b")


def listed(admin, **filters):
    return [job["id"] for job in admin.get("/jobs", params=filters).json()["data"]]


def test_a_job_is_queued_listed_cancelled_and_followed(admin):
    reply = admin.post("/jobs", json=JOB)
    job = reply.json()
    assert reply.status_code == 202
    expected = {"state": "queued", "version": None, "error": None, "warnings": [], "spec": JOB}
    assert job.items() >= expected.items()
    assert admin.get(f"/jobs/{job['id']}").json() == job

    other = admin.post("/jobs", json=JOB | {"model": "news"}).json()
    assert admin.post(f"/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
    assert listed(admin) == [other["id"], job["id"]]
    for filters in ({"state": "cancelled"}, {"model": "wiki"}, {"offset": 1, "limit": 1}):
        assert listed(admin, **filters) == [job["id"]]

    events = admin.get(f"/jobs/{job['id']}/events")
    assert events.headers["content-type"].startswith("text/event-stream")
    assert json.loads(events.text.removeprefix("data: "))["state"] == "cancelled"
    for method, path in [("GET", ""), ("GET", "/events"), ("POST", "/cancel")]:
        assert admin.request(method, f"/jobs/nothing{path}").status_code == 404


def test_a_job_that_cannot_run_is_refused_with_the_field_to_change(admin, any_settings):
    publish_blank(any_settings, "dense", alias=None)
    publish_blank(any_settings, "sparse", alias=None, algorithm="tfidf")
    faults = [
        ("files", {"files": ["a.txt", "missing.txt"]}),
        ("evaluation", {"evaluation": {"pairs": ["missing.tsv"]}}),
        ("base", {"base": "nothing"}),
        ("base", {"base": "dense@99999999999999999999"}),
        ("base", {"base": "sparse@1"}),
        ("base", {"base": "dense@1", "algorithm": "fasttext"}),
        ("params.dim", {"base": "dense@1", "params": {"dim": 50}}),
        ("align_to", {"align_to": "dense@1"}),
        ("align_to", {"align_to": "sparse@1"}),
        ("params.learning_rate", {"params": {"learning_rate": 1e6}}),
        ("params.size", {"params": {"size": 100}}),
        ("model", {"model": "../wiki"}),
        ("alias", {"alias": "3"}),
    ]
    for field, change in faults:
        reply = admin.post("/jobs", json=JOB | change)
        assert (reply.status_code, reply.json()["error"]["param"]) == (422, field)
    assert listed(admin) == []


@pytest.mark.parametrize("word", ["a\0b", "a\ud800b"])
def test_a_job_with_odd_characters_is_kept_whole_or_refused(admin, word):
    job = JOB | {"text": {"stop_words": [word]}}
    headers = {"Content-Type": "application/json"}
    reply = admin.post("/jobs", content=json.dumps(job), headers=headers)
    assert reply.status_code == 422 or reply.json()["spec"] == job


def test_an_idempotency_key_queues_one_job_however_often_it_is_sent(admin):
    key = {"Idempotency-Key": "nightly"}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: admin.post("/jobs", json=JOB, headers=key), range(8)))
    admin.delete("/files/a.txt")
    replies.append(admin.post("/jobs", json=JOB, headers=key))
    assert {reply.json()["id"] for reply in replies} == set(listed(admin))
    assert len(listed(admin)) == 1
    assert admin.post("/jobs", json=JOB | {"model": "news"}, headers=key).status_code == 409


def test_a_full_queue_answers_429_until_a_job_leaves_it(admin):
    replies = [admin.post("/jobs", json=JOB) for _ in range(4)]
    assert [reply.status_code for reply in replies] == [202, 202, 202, 429]
    assert "Retry-After" in replies[-1].headers
    admin.post(f"/jobs/{replies[0].json()['id']}/cancel")
    assert admin.post("/jobs", json=JOB).status_code == 202


def test_only_an_existing_dense_version_can_be_evaluated(admin, any_settings):
    publish_blank(any_settings, "dense", alias=None)
    publish_blank(any_settings, "sparse", alias=None, algorithm="tfidf")
    refs = {"dense@1": 202, "dense@2": 404, "nothing": 404, "sparse@1": 422}
    for ref, status in refs.items():
        reply = admin.post(f"/models/{ref}/evaluations", json={"pairs": ["a.txt"]})
        assert reply.status_code == status


def test_a_job_can_be_deleted_once_it_has_ended(admin):
    admin.put("/files/a.txt", content=b"a b")
    job = {"model": "wiki", "algorithm": "word2vec", "files": ["a.txt"]}
    path = f"/jobs/{admin.post('/jobs', json=job).json()['id']}"
    assert admin.delete(path).status_code == 409
    admin.post(f"{path}/cancel")
    assert [admin.delete(path).status_code for _ in range(2)] == [204, 404]
    assert admin.get("/jobs").json()["data"] == []


def test_a_job_that_holds_no_file_is_queued(admin):
    job = {"model": "small", "algorithm": "encoder"}
    assert admin.post("/jobs", json=job).status_code == 202
