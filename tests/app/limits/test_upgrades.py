"""A request that offers to switch protocols is answered as if it had not."""

import json
import socket
import subprocess
from pathlib import Path

import pytest

from tests.app.queries.models import WORDS, publish_vectors
from tests.harness.admin import ADMIN_KEY
from tests.harness.processes import DEADLINE
from tests.harness.programs import program

VECTORS = "/v1/models/upgrades/vectors"
QUERY = b'{"words": ["king"]}'


@pytest.fixture(scope="module", autouse=True)
def published(service, build_model):
    publish_vectors(build_model, service.settings, "upgrades")
    service.wait_until(lambda: service.client.answers("/v1/models/upgrades"), "the model")


def output_of(*arguments):
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 0, done.stderr
    return done.stdout


def exchange(service, chunks):
    """All that the server sends until it closes the connection."""
    address = service.client.base_url
    with socket.create_connection((address.host, address.port), DEADLINE) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for chunk in chunks:
            connection.sendall(chunk)
        return b"".join(iter(lambda: connection.recv(2**16), b""))


def test_javas_default_client_posts_and_uploads(service):
    source = Path(__file__).with_name("Calls.java")
    output = output_of(program("java"), "-XX:TieredStopAtLevel=1", source, service.url, ADMIN_KEY)
    statuses, bodies = zip(*(line.split(" ", 1) for line in output.splitlines()), strict=True)
    assert set(statuses) <= {"200", "201"}, output
    assert [json.loads(body)["data"][0]["vector"] for body in bodies[::2]] == [WORDS["king"]] * 4
    assert [json.loads(body)["bytes"] for body in bodies[1::2]] == [3_000_000] * 4


@pytest.mark.parametrize("framing", [[], ["-H", "Transfer-Encoding: chunked"]])
def test_curl_posts_and_uploads_while_it_offers_http2(service, framing, tmp_path):
    curl = [program("curl"), "-sS", "--http2", "--noproxy", "*", *framing]
    reply = output_of(*curl, "-d", QUERY, service.url + VECTORS)
    assert json.loads(reply)["data"][0]["vector"] == WORDS["king"]
    (file := tmp_path / "curl.txt").write_text("word " * 600_000)  # So curl waits for a 100.
    key = f"Authorization: Bearer {ADMIN_KEY}"
    reply = output_of(*curl, "-H", key, "-T", file, f"{service.url}/v1/admin/files/")
    assert json.loads(reply)["bytes"] == 3_000_000


@pytest.mark.parametrize("protocol", [b"h2c", b"websocket", b"TLS/1.2, other"])
@pytest.mark.parametrize("chunk_bytes", [1, 10**6])
def test_a_connection_stays_usable_after_any_upgrade_offer(service, protocol, chunk_bytes):
    start = b"POST %b HTTP/1.1\r\nHost: localhost\r\nUpgrade: %b\r\n" % (VECTORS.encode(), protocol)
    sized = b"Content-Length: %d\r\n\r\n%b" % (len(QUERY), QUERY)
    chunked = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(QUERY), QUERY)
    sent = b"".join(
        start + b"Connection: %b\r\n" % options + body
        for options, body in [
            (b"Upgrade", sized),
            (b"upgrade", chunked),
            (b"Upgrade, close", sized),
        ]
    )
    chunks = (sent[at : at + chunk_bytes] for at in range(0, len(sent), chunk_bytes))
    replies = exchange(service, chunks)
    assert replies.count(b"HTTP/1.1 200") == replies.count(b'"key":"king"') == 3


def test_a_tunnel_is_refused(service):
    reply = exchange(service, [b"CONNECT / HTTP/1.1\r\nHost: localhost\r\n\r\n"])
    assert reply.startswith(b"HTTP/1.1 400")
