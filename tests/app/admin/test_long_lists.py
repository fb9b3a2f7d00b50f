"""A job whose lists are too long to parse at once is treated as a short one is."""

import json

import pytest
from fastapi.testclient import TestClient

from app.main import create_app
from tests.harness.admin import ADMIN_KEY
from tests.harness.texts import corpus
from wordkiln.errors import InvalidInput
from wordkiln.registry import parse_job

JOB = {"model": "long", "algorithm": "tfidf", "files": ["long.txt"]}
TERMS = [f'w{number}, "词" ]' if number % 7 else f"w{number}" for number in range(40_000)]
COLUMNS = {term: column for column, term in enumerate(TERMS)}


@pytest.fixture(scope="module")
def client(service):
    service.client.upload("long.txt", corpus())
    return service.client


def test_long_lists_are_stored_whole_and_given_back_by_every_route(any_site, any_settings):
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    app = create_app(any_settings)
    with TestClient(app, base_url="http://testserver/v1/admin", headers=headers) as admin:
        admin.put("/files/long.txt", content=b"a b")
        for change in [
            {"params": {"vocabulary": TERMS, "binary": True}},
            {"params": {"vocabulary": COLUMNS}},
            {"text": {"stop_words": TERMS, "lowercase": False, "user_words": TERMS[::-1]}},
            {"files": ["long.txt"] * 20_000},
            {"algorithm": "import", "params": {"words": TERMS}},
        ]:
            job, key = JOB | change, {"Idempotency-Key": str(hash(str(change)))}
            queued = admin.post("/jobs", json=job, headers=key).raise_for_status().json()
            path = f"/jobs/{queued['id']}"
            assert queued["spec"] == job
            assert admin.get(path).json() == queued
            again = admin.post("/jobs", content=json.dumps(job, indent=1), headers=key)
            assert again.json() == queued
            other = admin.post("/jobs", json=job | {"alias": "other"}, headers=key)
            assert other.status_code == 409
            assert admin.post(f"{path}/cancel").json()["spec"] == job
            event = admin.get(f"{path}/events").text
            assert json.loads(event.removeprefix("data: "))["spec"] == job


@pytest.mark.parametrize(
    "change",
    [
        {"text": {"stop_words": [*TERMS, 3]}},
        {"text": {"user_words": ["a"] * 1_000_001}},
        {"text": {"stopwords": TERMS}},
        {"params": {"vocabulary": [*TERMS, TERMS[-1]]}},
        {"params": {"vocabulary": TERMS, "norm": "l3"}},
        {"params": {"vocabulary": TERMS}, "algorithm": "word2vec"},
        {"params": {"remove": TERMS}, "algorithm": "index"},
        {"files": ["long.txt"] * 20_000 + ["\n"]},
    ],
)
def test_a_fault_beside_or_within_a_long_list_is_named(client, change):
    with pytest.raises(InvalidInput) as caught:
        parse_job(JOB | change)
    reply = client.post("/v1/admin/jobs", json=JOB | change)
    assert (reply.status_code, reply.json()["error"]["param"]) == (422, caught.value.param)


@pytest.mark.parametrize(
    ("method", "path"),
    [("POST", "jobs"), ("POST", "models/long/evaluations"), ("PUT", "models/long/aliases/a")],
)
def test_a_body_of_unknown_fields_is_refused_without_an_error_for_each(client, method, path):
    reply = client.request(method, f"/v1/admin/{path}", json=JOB | COLUMNS)
    assert (reply.status_code, "far too many fields" in reply.text) == (422, True)


def test_a_file_that_is_missing_from_the_end_of_a_long_list_is_named(client):
    reply = client.post("/v1/admin/jobs", json=JOB | {"files": ["long.txt"] * 20_000 + ["b.txt"]})
    assert "No file named 'b.txt'" in reply.json()["error"]["message"]


@pytest.mark.parametrize("ending", [",]}}", "}}}", "]}", "]}} x", ' "a"]}}', ""])
def test_broken_json_is_refused(client, ending):
    body = json.dumps(JOB | {"text": {"stop_words": TERMS}}).removesuffix("]}}") + ending
    reply = client.post("/v1/admin/jobs", content=body)
    assert (reply.status_code, "not valid JSON" in reply.text) == (422, True)


def test_a_request_with_its_keys_in_another_order_is_the_same_request(client):
    def queue(fields):
        reply = client.post("/v1/admin/jobs", json=fields, headers={"Idempotency-Key": "order"})
        return reply.raise_for_status().json()["id"]

    job = JOB | {"model": "order"}
    first = queue(job | {"params": {"vocabulary": {"a": 0, "b": 1}, "binary": True}})
    assert queue({"params": {"binary": True, "vocabulary": {"b": 1, "a": 0}}} | job) == first


def test_of_a_field_given_twice_the_last_counts(client):
    body = json.dumps(JOB | {"text": {"stop_words": TERMS}})[:-1] + ', "text": {"stem": "english"}}'
    assert client.post("/v1/admin/jobs", content=body).json()["spec"]["text"] == {"stem": "english"}


def test_the_trainer_gets_the_whole_list_and_the_version_reports_it(client):
    job = client.succeeded(client.queue(**JOB, params={"vocabulary": COLUMNS}))
    info = client.get(f"/v1/models/long@{job['version']}").json()
    assert (info["vocab_size"], info["spec"]["params"]["vocabulary"]) == (len(TERMS), COLUMNS)
    assert client.get("/v1/models/long/versions").json()["data"][-1] == info


def test_the_trainer_refuses_a_term_that_is_repeated_far_apart(client):
    job = client.ended(client.queue(**JOB, params={"vocabulary": [*TERMS, "w0"]}))
    assert job["error"] == "params.vocabulary: 'w0' is repeated; list it once."
