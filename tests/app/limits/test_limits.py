"""Each limit, at its default, on a server whose memory is capped."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psutil
import pytest

from app.serving.pool import Pool
from tests.app.limits.connections import begin_post
from tests.app.queries.models import WORDS, publish_vectors
from tests.harness.machine import Machine
from tests.harness.processes import DEADLINE, wait_for
from wordkiln.errors import Overloaded
from wordkiln.service.settings import MIB

WIKI = "/v1/models/wiki"
IN_FLIGHT = 8


@pytest.fixture(scope="module")
def server(build_model, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("limits"), max_in_flight=IN_FLIGHT) as machine:
        publish_vectors(build_model, machine.settings, "wiki")
        publish_vectors(build_model, machine.settings, "wide", {"a": [1] * 1000})
        server = machine.serve()
        process = psutil.Process(server.pid)
        cap = process.memory_info().data + 512 * MIB
        process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        yield server
        assert server.client.answers()
        assert "MemoryError" not in server.log


def refusal(reply):
    return reply.status_code, reply.json()["error"]["message"]


def test_a_body_that_is_declared_too_large_is_refused_unread(server):
    with begin_post(server, 10**12) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("path", [f"{WIKI}/embed", "/v1/embeddings", "/v1/admin/jobs"])
def test_a_chunked_body_larger_than_the_memory_is_refused(server, path):
    chunks = (b" " * MIB for _ in range(600))
    status, message = refusal(server.client.post(path, content=chunks))
    assert (status, "WORDKILN_MAX_BODY_BYTES" in message) == (413, True)


@pytest.mark.parametrize(
    ("path", "make_body", "status", "cause"),
    [
        ("wiki/vectors", lambda: {"words": ["a"] * 100_001}, 413, "WORDKILN_MAX_BATCH"),
        ("wiki/embed", lambda: {"texts": ["a" * 1_000_001]}, 413, "WORDKILN_MAX_TEXT_LENGTH"),
        ("wiki/neighbors", lambda: {"queries": ["king"], "k": 10_001}, 422, "WORDKILN_MAX_K"),
        ("wiki/vectors", lambda: {"words": ["a" * 10_001]}, 422, "10,000"),
        ("wiki/analogy", lambda: {"queries": [{"positive": ["king"] * 101}]}, 422, "100 words"),
        ("wide/vectors", lambda: {"words": ["a"] * 10_001}, 413, "WORDKILN_MAX_REPLY_VALUES"),
        ("wiki/neighbors", lambda: {"queries": ["c"] * 99_999, "k": 20}, 413, "MAX_REPLY_VALUES"),
        ("wiki/vectors", lambda: "[" * 100_000, 422, "32 levels"),
        ("wiki/vectors", lambda: "[" + "{}," * 10_000_000 + "{}]", 413, "smaller batches"),
        (
            "wiki/vectors",
            lambda: '{"words": [' + "1," * 3_000_000 + "1]}",
            413,
            "WORDKILN_MAX_BATCH",
        ),
        ("wiki/vectors", lambda: '{"words": [' + "1," * 90_000 + "0.5]}", 422, "words[90000]"),
        ("wiki/vectors", lambda: '{"words": ["\\ud800"]}', 422, "not valid JSON"),
        ("wiki/neighbors", lambda: '{"queries": [{"vector": [NaN, 0, 0, 0]}]}', 422, "finite"),
    ],
)
def test_a_body_past_a_limit_is_refused_with_the_cause(server, path, make_body, status, cause):
    body = make_body()
    content = body if isinstance(body, str) else json.dumps(body)
    found, message = refusal(server.client.post(f"/v1/models/{path}", content=content))
    assert found == status
    assert cause in message


@pytest.mark.parametrize(
    ("algorithm", "part", "field"),
    [
        ("word2vec", "text", "user_words"),
        ("import", "params", "words"),
        ("index", "params", "remove"),
        ("tfidf", "params", "vocabulary"),
    ],
)
def test_a_job_with_a_million_wrong_items_is_refused_for_the_first(server, algorithm, part, field):
    job = {"model": "m", "algorithm": algorithm, "files": ["a"], part: {field: [None] * 10**6}}
    status, message = refusal(server.client.post("/v1/admin/jobs", json=job))
    assert (status, f"{part}.{field}[0]" in message, "[1]" in message) == (422, True, False)


def test_requests_at_the_limits_are_answered(server):
    reply = server.client.post(f"{WIKI}/vectors", json={"words": ["king"] * 100_000})
    assert [row["vector"] for row in reply.json()["data"]] == [WORDS["king"]] * 100_000
    texts = ["king " * 200_000, "[" * 1000]
    reply = server.client.post(f"{WIKI}/embed", json={"texts": texts})
    assert [row["known"] for row in reply.json()["data"]] == [200_000, 0]
    reply = server.client.post("/v1/models/wide/vectors", json={"words": ["a"] * 10_000})
    assert reply.content.count(b"1.0") == 10_000_000


def test_headers_past_their_limit_are_refused(server):
    reply = server.client.get("/healthz", headers={"X-Long": "a" * 70_000})
    assert reply.status_code == 413


def test_a_full_server_sheds_queries_but_answers_its_operator_and_recovers(server):
    lookup = f"{WIKI}/vectors?word=king"
    with ExitStack() as stack:
        for _ in range(IN_FLIGHT):
            stack.enter_context(begin_post(server, 100))
        wait_for(lambda: server.client.get(lookup).status_code == 429)
        assert server.client.get(lookup).headers["Retry-After"] == "1"
        for path in ("/healthz", "/readyz", "/metrics", "/v1/admin/jobs"):
            assert server.client.answers(path)
    wait_for(lambda: server.client.answers(lookup))


def test_ten_times_the_load_is_shed_within_the_memory_cap(server):
    body = json.dumps({"texts": ["the king and the queen " * 100] * 100}).encode()
    limits = httpx.Limits(max_connections=None)
    with (
        httpx.Client(base_url=server.url, limits=limits, timeout=DEADLINE) as client,
        ThreadPoolExecutor(10 * IN_FLIGHT) as threads,
    ):
        replies = [threads.submit(client.post, f"{WIKI}/embed", content=body) for _ in range(400)]
        assert server.client.answers()
        assert {reply.result().status_code for reply in replies} == {200, 429}


def test_work_is_shed_once_the_oldest_has_waited_too_long(monkeypatch):
    monkeypatch.setattr("app.serving.pool.MAX_WAIT_SECONDS", 0.01)
    release = threading.Event()

    async def overload():
        pool, staying = Pool(1, 60), asyncio.Event().wait
        admitted = [asyncio.create_task(pool.run(release.wait, staying)) for _ in range(2)]
        await asyncio.sleep(0)
        await asyncio.sleep(0.05)
        try:
            with pytest.raises(Overloaded):
                await pool.run(lambda: "shed", staying)
        finally:
            release.set()
        assert await asyncio.gather(*admitted) == [True, True]
        assert await pool.run(lambda: "served", staying) == "served"
        pool.close()

    asyncio.run(overload())
