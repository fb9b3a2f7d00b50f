"""One server with two workers."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.app.limits.connections import begin_post
from tests.app.queries.models import publish_vectors
from tests.harness.admin import ADMIN_KEY, AdminClient
from tests.harness.machine import Machine
from tests.harness.processes import DEADLINE, is_alive, wait_for

VERSIONS = {
    1: {"a": [1, 0], "b": [1, 1], "c": [0, 1]},
    2: {"a": [2, 0], "b": [0, 2], "c": [2, 2]},
}
NEAREST = {1: "b", 2: "c"}
FILLER = {f"filler{row}": [-1, -1] for row in range(17_000)}  # Only large arrays are mapped.


@pytest.fixture(scope="module")
def server(build_model, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("workers")) as machine:
        for vectors in VERSIONS.values():
            publish_vectors(build_model, machine.settings, "m", vectors | FILLER)
        server = machine.serve("--workers", "2")
        server.settings = machine.settings
        yield server


@pytest.fixture(scope="module")
def workers(server):
    """Each worker's process, with a client whose connection is to that worker."""
    found = {}
    options = {
        "headers": {"Authorization": f"Bearer {ADMIN_KEY}"},
        "limits": httpx.Limits(keepalive_expiry=None),
        "timeout": DEADLINE,
        "trust_env": False,
    }
    with ExitStack() as stack:

        def connect():
            client = stack.enter_context(httpx.Client(base_url=server.url, **options))
            port = client.get("/healthz").extensions["network_stream"].get_extra_info("client_addr")
            for child in server.children():
                if any(each.raddr == port for each in child.net_connections()):
                    found[child] = client
            return len(found) == 2

        wait_for(connect, "both workers to answer")
        yield found


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_100_alias_moves_under_load_fail_nothing_and_mix_nothing(server, workers):
    done = threading.Event()

    def keep_asking():
        seen = set()
        with AdminClient(server.url) as client:
            while not done.is_set():
                reply = client.post("/v1/models/m/vectors", json={"words": ["a", "b", "c"] * 9})
                version = reply.json()["version"]
                assert reply.headers["X-Model-Version"] == f"m@{version}"
                assert [row["vector"] for row in reply.json()["data"]] == [
                    *VERSIONS[version].values()
                ] * 9
                found = client.get("/v1/models/m/neighbors?word=a").json()
                assert found["results"][0]["word"] == NEAREST[found["version"]]
                seen.add(version)
        return seen

    clients = list(workers.values())
    with ThreadPoolExecutor() as threads:
        askers = [threads.submit(keep_asking) for _ in range(3)]
        try:
            for move in range(100):
                target = {"version": 1 + move % 2}
                mover = clients[move // 2 % 2]
                mover.put("/v1/admin/models/m/aliases/live", json=target).raise_for_status()
                for client in clients:
                    assert client.get("/v1/models/m").json()["version"] == target["version"]
        finally:
            done.set()
    assert set.union(*(asker.result() for asker in askers)) == {1, 2}


def test_workers_map_the_same_files(workers):
    mapped = []
    for process, client in workers.items():
        client.get("/v1/models/m@1/neighbors?word=a").raise_for_status()
        client.get("/v1/models/m@2/neighbors?word=a").raise_for_status()
        areas = [area for area in process.memory_maps(grouped=False) if area.path.endswith(".npy")]
        assert {area.perms for area in areas} == {"r--s"}
        mapped.append({area.path for area in areas})
    assert mapped[0] == mapped[1]
    assert {"vectors.npy", "vocab_text.npy"} <= {path.rpartition("/")[2] for path in mapped[0]}


def test_either_worker_reports_the_totals_of_both(workers):
    for client in workers.values():
        for word in ("a", "b", "unknown"):
            client.get("/v1/models/m/similarity", params={"a": "a", "b": word})
    counted = {"route": "/v1/models/{ref}/similarity", "status": "200"}
    for client in workers.values():
        assert metric(client, "wordkiln_request_duration_seconds_count", **counted) == 4
        assert metric(client, "wordkiln_word_lookups_total", model="m", source="missing") == 2
        assert metric(client, "wordkiln_loaded_versions") in (1, 2)
        assert metric(client, "wordkiln_database_up") == 1
        assert metric(client, "wordkiln_memory_bytes") > max(
            process.memory_full_info().pss for process in workers
        )


def test_another_servers_new_version_is_followed(server, workers, build_model):
    publish_vectors(build_model, server.settings, "late", VERSIONS[1])
    for client in workers.values():
        assert client.get("/v1/models/late").json()["version"] == 1
    publish_vectors(build_model, server.settings, "late", VERSIONS[2])
    for client in workers.values():
        wait_for(lambda client=client: client.get("/v1/models/late").json()["version"] == 2)


def test_shutting_down_finishes_the_requests_under_way(server, workers):
    """This test runs last, since it stops the server."""
    body = b'{"words": ["a"]}'
    with begin_post(server, len(body), "/v1/models/m/vectors", waiting=True) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 100")
        server.send(signal.SIGTERM)
        wait_for(lambda: sum(map(is_alive, workers)) == 1, "the idle worker to end")
        connection.sendall(body)
        assert connection.recv(4096).startswith(b"HTTP/1.1 200")
    server.wait()
    assert not any(map(is_alive, workers))
