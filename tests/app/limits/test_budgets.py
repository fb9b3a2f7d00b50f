"""Requests within every limit on size: each is answered in slices, or refused by its estimate."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from fastapi.testclient import TestClient

from app.errors import ClientGone
from app.main import create_app
from app.serving.pool import Pool
from tests.app.limits.connections import begin_post
from tests.app.queries.models import TEXT, WORDS, vector_file
from tests.classify.tickets import as_csv, tickets
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import Machine
from tests.harness.processes import DEADLINE, wait_for
from tests.harness.publishing import publish
from tests.harness.texts import TINY
from wordkiln.errors import TooLarge
from wordkiln.runtime.pacing import pause
from wordkiln.service.settings import MIB

TEXTS = ["the king and the queen", "a river", "my card is late", "zebra", "the city of a woman"]
FIVE = ["king", "queen", "man", "river", "zebra"]
ANALOGIES = [{"positive": [word, "woman"], "negative": ["man"]} for word in FIVE]
NULL = {"missing": "null"}


@pytest.fixture(scope="module")
def machine(build_model, tmp_path_factory):
    backtracking = {"tokenizer": "pattern", "token_pattern": r"(?:\w+-?)+\b "}
    subwords = TINY | {"dim": 100, "buckets": 1000, "sample": 0}
    versions = {
        "wiki": build_model(vector_file(WORDS), "import"),
        "wiki-tfidf": build_model(TEXT, "tfidf"),
        "wiki-nnlm": build_model(TEXT, "nnlm", params=TINY),
        "intents": build_model(as_csv(*tickets(40)), "classifier", files=["tickets.csv"]),
        "help": build_model(TEXT, "index", params={"dim": 8}),
        "subwords": build_model(TEXT, "fasttext", params=subwords),
        "pattern": build_model(TEXT.replace("\n", " \n"), "tfidf", text=backtracking),
    }
    with Machine(tmp_path_factory.mktemp("budgets"), public=True) as machine:
        for model, version in versions.items():
            publish(machine.settings, version.folder, model)
        yield machine


@pytest.fixture(scope="module")
def server(machine):
    """It may take ten times the body limit, beyond its threads' stacks."""
    server = machine.serve()
    process = psutil.Process(server.pid)
    cap = process.memory_info().data + 10 * machine.settings.max_body_bytes + 64 * MIB
    process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    yield server
    assert "MemoryError" not in server.log


def test_every_query_is_held_to_the_budget(machine):
    app = create_app(machine.settings.model_copy(update={"max_query_seconds": 1e-9}))
    document, refused = app.openapi(), set()
    queries = {
        operation["operationId"]: (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        if path.startswith(("/v1/", "/v2/")) and "admin" not in path
    }
    with TestClient(app, headers={"Authorization": f"Bearer {ADMIN_KEY}"}) as client:
        for name, (method, path, operation) in queries.items():
            given, body = {"path": {}, "query": {}}, None
            for parameter in operation.get("parameters", []):
                for value in parameter["schema"].get("examples", []):
                    given[parameter["in"]][parameter["name"]] = value
            if content := operation.get("requestBody", {}).get("content"):
                schema = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
                [body] = document["components"]["schemas"][schema]["examples"]
            url = path.format(**given["path"])
            reply = client.request(method, url, params=given["query"], json=body)
            if reply.status_code == 413 and "is estimated at over" in reply.text:
                refused.add(name)
    assert {queries[name][1] for name in queries.keys() - refused} == {
        "/v1/models",
        "/v1/models/{ref}",
        "/v1/models/{ref}/versions",
    }


@pytest.mark.parametrize(
    ("path", "batch", "items", "options", "field"),
    [
        ("wiki/vectors", "words", FIVE, NULL, "data"),
        ("wiki/similarity", "pairs", [[word, "man"] for word in FIVE], NULL, "scores"),
        ("wiki/neighbors", "queries", FIVE, NULL | {"k": 2, "exclude": ["prince"]}, "results"),
        ("wiki/neighbors", "queries", FIVE, NULL | {"k": 2, "within": FIVE}, "results"),
        ("wiki/analogy", "queries", ANALOGIES, NULL | {"k": 1}, "results"),
        ("wiki/analogy", "queries", ANALOGIES, NULL | {"k": 1, "method": "mul"}, "results"),
        ("wiki/tokenize", "texts", TEXTS, {}, "data"),
        ("wiki/embed", "texts", TEXTS, {}, "data"),
        ("wiki-tfidf/tfidf", "texts", TEXTS, {}, "data"),
        ("help/search", "queries", TEXTS, {"k": 1, "mode": "bm25"}, "results"),
        ("intents/classify", "texts", TEXTS, {}, "results"),
        ("intents/classify", "texts", TEXTS, {}, "known"),
    ],
)
def test_a_batch_in_slices_gets_the_answers_of_its_items(
    server, path, batch, items, options, field
):
    def ask(copies):
        body = {batch: items * copies} | options
        reply = server.client.post(f"/v1/models/{path}", json=body).raise_for_status()
        return json.loads(reply.content, parse_float=lambda number: round(float(number), 4))[field]

    assert ask(2500) == ask(1) * 2500


def test_ranking_in_slices_keeps_each_texts_place(server):
    texts = ["a river"] * 30_000 + ["the queen", "a city", "king"]
    body = {"query": "king", "texts": texts, "k": 2}
    results = server.client.post("/v1/models/wiki/rank", json=body).json()["results"]
    assert [result["index"] for result in results] == [30_002, 30_000]


@pytest.mark.parametrize(
    ("path", "make_body", "status", "cause"),
    [
        ("subwords/embed", lambda: {"texts": ["king" * 250_000]}, 200, "vector"),
        (
            "subwords/analogy",
            lambda: {"queries": [{"positive": ["king" * 2500] * 100}]},
            200,
            "results",
        ),
        ("wiki/tokenize", lambda: {"texts": ["a " * 500_000] * 33}, 413, "MAX_REPLY_VALUES"),
        ("wiki/embed", lambda: {"texts": ["\ufdfa" * 1_000_000]}, 413, "18,000,000 characters"),
        ("wiki-nnlm/next-words", lambda: {"text": ["a " * 5000] * 3000}, 413, "MAX_TEXT_LENGTH"),
        ("wiki/neighbors", lambda: {"queries": [["a" * 30_000_000]]}, 413, "MAX_TEXT_LENGTH"),
        ("wiki/neighbors", lambda: {"queries": [{"vector": [0] * 3_999_000}]}, 413, "One item"),
        (
            "wiki/neighbors",
            lambda: {"queries": ["king"] * 20_000, "exclude": list(map(str, range(19_000)))},
            413,
            "WORDKILN_MAX_QUERY_SECONDS",
        ),
        ("pattern/tokenize", lambda: {"texts": ["a" * 5000 + "! "]}, 422, "slow_pattern"),
    ],
)
def test_a_costly_request_is_answered_or_refused_within_the_memory(
    server, path, make_body, status, cause
):
    reply = server.client.post(f"/v1/models/{path}", json=make_body())
    assert (reply.status_code, cause in reply.text) == (status, True)


def test_work_is_given_up_when_its_client_hangs_up(server):
    body = json.dumps({"queries": ANALOGIES[:4] * 15_000, "method": "mul", "k": 1}).encode()
    process = psutil.Process(server.pid)
    before = process.cpu_times().user
    with begin_post(server, len(body), "/v1/models/wiki/analogy") as connection:
        connection.sendall(body)
        wait_for(lambda: process.cpu_times().user > before + 0.2)
    wait_for(lambda: 'analogy",status="499"' in server.client.get("/metrics").text)


def test_building_the_openapi_document_keeps_no_query_waiting(machine, monkeypatch):
    app, began, release = create_app(machine.settings), threading.Event(), threading.Event()
    monkeypatch.setattr(app, "openapi", lambda: began.set() or {"freed": release.wait(DEADLINE)})
    with TestClient(app) as client, ThreadPoolExecutor() as threads:
        document = threads.submit(client.get, "/openapi.json")
        began.wait(DEADLINE)
        assert client.get("/v1/models/wiki/vectors?word=king").status_code == 200
        release.set()
        assert document.result().json() == {"freed": True}


def endless():
    while True:
        pause()


def test_long_work_makes_way_for_light_work_and_stops_with_its_client():
    async def scene():
        pool, gone = Pool(1, DEADLINE), asyncio.Event()

        async def hanging_up():
            await gone.wait()
            return {"type": "http.disconnect"}

        long = [asyncio.create_task(pool.run(endless, hanging_up)) for _ in range(3)]
        await asyncio.sleep(0)
        assert await pool.run(lambda: "light", asyncio.Event().wait) == "light"
        assert not any(work.done() for work in long)
        gone.set()
        ends = await asyncio.gather(*long, return_exceptions=True)
        assert [type(end) for end in ends] == [ClientGone] * 3
        pool.close()

    asyncio.run(scene())


def test_work_that_runs_far_past_its_estimate_is_stopped():
    pool = Pool(1, 0.05)
    with pytest.raises(TooLarge, match="far past its estimate"):
        asyncio.run(pool.run(endless, asyncio.Event().wait))
    pool.close()


def test_a_kept_estimate_is_not_given_to_a_costlier_query(machine):
    with TestClient(
        create_app(machine.settings.model_copy(update={"max_reply_values": 50}))
    ) as api:
        replies = [api.get(f"/v1/models/wiki/neighbors?word=king&k={k}") for k in (1, 20, 1)]
    assert [reply.status_code for reply in replies] == [200, 413, 200]
