import json

import httpx
import pytest

from tests.app.limits.connections import begin_post
from tests.app.queries.models import publish_vectors
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import Machine
from tests.harness.processes import DEADLINE, wait_for

READ_KEY = "the-read-key-of-the-tests"
ORIGIN = "https://app.example"
LOOKUP = "/v1/models/wiki/vectors?word=king"


@pytest.fixture(scope="module")
def server(build_model, tmp_path_factory):
    options = {"read_key": READ_KEY, "cors_origins": [ORIGIN], "log_level": "debug"}
    with Machine(tmp_path_factory.mktemp("access"), **options) as machine:
        publish_vectors(build_model, machine.settings, "wiki")
        yield machine.serve()


@pytest.fixture(scope="module")
def stranger(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=DEADLINE) as client:
        yield client


def bearing(key):
    return {"Authorization": f"Bearer {key}"}


def test_every_route_of_the_api_needs_a_key_and_says_so(stranger):
    paths = stranger.get("/openapi.json").json()["paths"]
    guarded = {path: operations for path, operations in paths.items() if path.startswith("/v")}
    assert paths.keys() - guarded.keys() == {"/healthz", "/readyz", "/metrics"}
    for path, operations in guarded.items():
        wrong = [{}, bearing(ADMIN_KEY[:-1]), {"Authorization": f"Basic {ADMIN_KEY}"}]
        wrong += [bearing(READ_KEY)] if "admin" in path else []
        for method, operation in operations.items():
            assert operation["security"]
            for headers in wrong:
                reply = stranger.request(method, path.replace("{ref}", "wiki"), headers=headers)
                assert reply.json()["error"]["code"] == "invalid_api_key"
                assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("key", [READ_KEY, ADMIN_KEY])
def test_either_key_serves_queries(stranger, key):
    assert stranger.get(LOOKUP, headers=bearing(key)).status_code == 200


@pytest.mark.parametrize("path", ["/v1/admin/jobs", "/v1/embeddings"])
def test_the_key_is_checked_before_the_body_is_read(server, path):
    with begin_post(server, 1000, path) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 401")


@pytest.mark.parametrize("path", ["/v1/%61dmin/jobs", "/v1//admin/jobs", "/v1/admin/jobs/"])
def test_another_spelling_of_an_admin_path_is_no_way_in(stranger, path):
    assert stranger.get(path, headers=bearing(READ_KEY)).status_code in (401, 404)


@pytest.mark.parametrize("ref", ["%2e%2e", "..%2fadmin.key", "wiki@..", "wiki%00"])
def test_a_ref_is_never_a_path(server, ref):
    assert server.client.get(f"/v1/models/{ref}/export").status_code in (404, 422)


def test_logs_have_the_requests_id_and_no_key(server, stranger):
    stranger.get(f"{LOOKUP}&key={READ_KEY}", headers=bearing(READ_KEY))
    stranger.get(LOOKUP, headers=bearing("a-mistyped-key"))
    reply = server.client.get(LOOKUP, headers={"X-Request-ID": "traced-1"})
    assert reply.headers["X-Request-ID"] == "traced-1"
    wait_for(lambda: "traced-1" in server.log)
    [line] = [json.loads(line) for line in server.log.splitlines() if "traced-1" in line]
    assert (line["request_id"], line["status"]) == ("traced-1", 200)
    assert not any(key in server.log for key in (READ_KEY, ADMIN_KEY, "a-mistyped-key"))


@pytest.mark.parametrize(("origin", "allowed"), [(ORIGIN, ORIGIN), ("https://other.example", None)])
def test_only_the_configured_origins_may_call_from_a_browser(server, stranger, origin, allowed):
    asking = {"Origin": origin, "Access-Control-Request-Method": "GET"}
    for reply in (
        stranger.options(LOOKUP, headers=asking),
        server.client.get(LOOKUP, headers=asking),
    ):
        assert reply.headers.get("Access-Control-Allow-Origin") == allowed
