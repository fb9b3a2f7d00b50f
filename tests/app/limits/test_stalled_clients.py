"""Clients that stop sending or reading. The server runs in a thread, so its limits can shrink."""

import gc
import http.client
import json
import socket
import threading
import time
import tracemalloc
from contextlib import ExitStack, closing, suppress

import httpx
import pytest
import uvicorn

from app.fast_path import protocol
from app.main import create_app
from tests.app.queries.models import publish_vectors
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import settings_for
from tests.harness.processes import DEADLINE, unused_port, wait_for
from wordkiln.service.settings import MIB

PLACES, EXPORTS, ROOM = 2, 4, 16 * MIB
LOOKUP = "/v1/models/wide/vectors?word=w0"
EXPORT = "/v1/models/wide/export?format=glove"
CHECK_SECONDS, SHORT_SECONDS = 0.05, 0.5


def batch(kilobytes):
    """The request for a reply of about this size."""
    return "POST", "/v1/models/wide/vectors", json.dumps({"words": ["w0"] * (kilobytes // 4)})


class Served:
    def __init__(self, server, client):
        self.server, self.client = server, client

    def connect(self):
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        connection.settimeout(DEADLINE)
        connection.connect(("127.0.0.1", self.server.config.port))
        return connection

    def begin(self, method, path, body=None):
        """A reply of which only the head has been read."""
        with closing(self.connect()) as connection:
            connection.sendall(request(method, path, body or ""))
            reply = http.client.HTTPResponse(connection)
        reply.begin()
        return reply

    def wait_for_no_connections(self):
        state = self.server.server_state
        wait_for(lambda: not (state.connections or state.tasks), "every connection to be closed")


def request(method, path, body="", length=None):
    headers = f"Host: localhost\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"
    headers += f"Content-Length: {length or len(body)}\r\n"
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n{body}".encode()


@pytest.fixture(scope="module")
def running(build_model, tmp_path_factory):
    settings = settings_for(tmp_path_factory.mktemp("stalled"), max_in_flight=PLACES)
    publish_vectors(build_model, settings, "wide", {f"w{n}": [1] * 1000 for n in range(1000)})
    config = uvicorn.Config(
        create_app(settings),
        port=unused_port(),
        http=protocol.Protocol,
        ws="none",
        log_config=None,
        timeout_keep_alive=10 * DEADLINE,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(protocol, "SECONDS_BETWEEN_CHECKS", CHECK_SECONDS)
        patch.setattr("app.middleware.capacity.MAX_EXPORTS", EXPORTS)
        patch.setattr("app.middleware.capacity.REPLY_BUDGET_BYTES", ROOM)
        thread.start()
        wait_for(lambda: server.started)
        headers = {"Authorization": f"Bearer {ADMIN_KEY}", "Connection": "close"}
        url = f"http://127.0.0.1:{config.port}"
        with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=None) as client:
            yield Served(server, client)
        server.should_exit = True
        thread.join()


@pytest.fixture
def served(running, caplog):
    yield running
    running.wait_for_no_connections()
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"]


@pytest.fixture
def shorten(monkeypatch):
    return lambda *names: [monkeypatch.setattr(protocol, name, SHORT_SECONDS) for name in names]


def test_unread_exports_hold_no_query_slot_and_time_out(served, shorten):
    with ExitStack() as stack:
        unread = [stack.enter_context(served.begin("GET", EXPORT)) for _ in range(EXPORTS + 2)]
        assert [reply.status for reply in unread] == [200] * EXPORTS + [429] * 2
        assert served.client.get(LOOKUP).status_code == 200
        shorten("SECONDS_WITHOUT_READING")
        wait_for(lambda: len(served.server.server_state.connections) == 2)
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            unread[0].read()
    assert served.client.get(EXPORT).text.count("\n") == 1000


@pytest.mark.parametrize(("kilobytes", "asked"), [(5000, 5), (900, 24)])
def test_unread_replies_hold_bounded_memory_and_time_out(served, shorten, kilobytes, asked):
    with ExitStack() as stack:
        replies = [stack.enter_context(served.begin(*batch(kilobytes))) for _ in range(asked)]
        held = [reply.length for reply in replies if reply.status == 200]
        assert {reply.status for reply in replies} == {200, 429}
        assert ROOM / 2 < sum(held) < ROOM
        assert served.client.get(LOOKUP).status_code == 200
        with served.begin(*batch(kilobytes // 4)) as smaller:
            assert smaller.status == 200
        shorten("SECONDS_WITHOUT_READING")
        wait_for(lambda: len(served.server.server_state.connections) == asked - len(held))
        with served.begin(*batch(kilobytes)) as reply:
            assert reply.status == 200


@pytest.mark.parametrize("asked", [("GET", EXPORT), batch(5000)])
def test_abandoned_replies_are_freed_without_the_garbage_collector(served, asked):
    with ExitStack() as stack:
        stack.callback(gc.enable)
        stack.callback(tracemalloc.stop)
        gc.disable()
        tracemalloc.start()
        for _ in range(4):
            with served.begin(*asked) as reply:
                reply.read(1)
            served.wait_for_no_connections()
        assert tracemalloc.get_traced_memory()[0] < 2 * MIB


def test_a_reply_larger_than_the_budget_is_sent_alone(served):
    method, path, body = batch(20_000)
    assert len(served.client.request(method, path, content=body).content) > ROOM


@pytest.mark.parametrize("asked", [("GET", EXPORT), batch(4000)])
def test_a_slow_but_steady_reader_gets_everything(served, shorten, asked):
    shorten("SECONDS_WITHOUT_READING", "SECONDS_TO_SEND_HEAD")
    with served.begin(*asked) as reply:
        content = b""
        for _ in range(round(3 * SHORT_SECONDS / CHECK_SECONDS)):
            content += reply.read(2**16)
            time.sleep(CHECK_SECONDS)
        content += reply.read()
    assert content.count(b"1") >= 10**6


@pytest.mark.parametrize("first", [("GET", EXPORT), batch(60)])
def test_pipelined_requests_that_are_never_read_hold_no_slot(served, shorten, first):
    with ExitStack() as stack:
        for _ in range(PLACES + 1):
            connection = stack.enter_context(served.connect())
            connection.sendall(request(*first) * 100)
            connection.recv(1)
        wait_for(lambda: served.client.get(LOOKUP).status_code == 200)
        shorten("SECONDS_WITHOUT_READING")
        served.wait_for_no_connections()


def test_an_endless_pipeline_is_cut_off(served):
    with served.connect() as connection, pytest.raises(ConnectionError):
        connection.sendall(request("GET", LOOKUP) * 400_000)


@pytest.mark.parametrize("earlier", [b"", request("GET", "/healthz")])
def test_headers_that_trickle_in_get_408(served, shorten, earlier):
    shorten("SECONDS_TO_SEND_HEAD")
    with served.connect() as connection:
        connection.sendall(earlier + b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        connection.settimeout(CHECK_SECONDS)
        heard = bytearray()

        def refused():
            connection.sendall(b"a")
            with suppress(TimeoutError):
                heard.extend(connection.recv(4096))
            return b"HTTP/1.1 408" in heard

        wait_for(refused)
        served.wait_for_no_connections()
    assert b"request_timeout" in heard


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        request("GET", "/healthz"),
        request("GET", "/healthz", "half", length=8),
        request("PUT", "/v1/admin/files/silent.txt", "half", length=8),
    ],
)
def test_a_silent_connection_is_closed(served, shorten, monkeypatch, sent):
    shorten("SECONDS_WITHOUT_UPLOADING")
    monkeypatch.setattr(served.server.config, "timeout_keep_alive", SHORT_SECONDS)
    with served.connect() as connection:
        connection.sendall(sent)
        assert b"".join(iter(lambda: connection.recv(4096), b"")).count(b"HTTP/1.1 200") == (
            sent.startswith(b"GET")
        )
    assert served.client.get("/v1/admin/files/silent.txt").status_code != 200


def test_a_long_upload_and_a_quiet_event_stream_outlast_the_limits(served, shorten, monkeypatch):
    shorten("SECONDS_WITHOUT_READING", "SECONDS_TO_SEND_HEAD", "SECONDS_WITHOUT_UPLOADING")
    monkeypatch.setattr(served.server.config, "timeout_keep_alive", SHORT_SECONDS)
    lines = round(3 * SHORT_SECONDS / CHECK_SECONDS)

    def slowly():
        for _ in range(lines):
            time.sleep(CHECK_SECONDS)
            yield b"a b\n"

    served.client.put("/v1/admin/files/a.txt", content=b"a b\n")
    spec = {"model": "queued", "algorithm": "tfidf", "files": ["a.txt"]}
    job = "/v1/admin/jobs/" + served.client.post("/v1/admin/jobs", json=spec).json()["id"]
    with served.begin("GET", f"{job}/events") as events:
        upload = served.client.put("/v1/admin/files/slow.txt", content=slowly())
        served.client.post(f"{job}/cancel")
        assert b'"cancelled"' in events.read()
    assert upload.json()["bytes"] == 4 * lines
