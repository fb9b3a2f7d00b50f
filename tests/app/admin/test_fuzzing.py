"""Schemathesis on the admin routes, singly and in sequences, with things stored for them to find.

No trainer runs and no webhook is set, so no job acts on a made-up value.
"""

import os
import re
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.app.queries.models import TEXT, publish_vectors
from tests.harness.fuzzer import fuzz
from tests.harness.publishing import publish

HERE = Path(__file__).parent


def test_schemathesis_reaches_every_admin_route_and_finds_no_fault(machine, build_model, tmp_path):
    publish_vectors(build_model, machine.settings, "spare")
    [folder] = (machine.settings.data_dir / "versions").iterdir()
    for alias in ("live", "staging", None):
        publish(machine.settings, folder, "wiki", alias)
    publish(machine.settings, build_model(TEXT, "tfidf").folder, "terms")
    publish(machine.settings, build_model(TEXT, "index").folder, "help")
    offline = os.pathsep.join(map(str, [HERE / "fuzzing", HERE.parents[1]]))
    server = machine.serve(variables={"PYTHONPATH": offline})
    for name in ("a.txt", "spare.txt"):
        server.client.upload(name, TEXT)
    for base in ("wiki@1", "wiki@2"):
        server.client.queue("wiki", "word2vec", ["a.txt"], align_to=base, params={"dim": 4})
    before = replies(server)

    report = fuzz(
        server,
        tmp_path,
        "tests.app.admin.fuzzing.steering",
        include_path_regex="^/v1/admin",
        phases="fuzzing,stateful",
        max_examples=20,
    )

    after = replies(server)
    seen = {reply for reply, count in after.items() if count > before.get(reply, 0)}
    routes = {
        (method.upper(), path)
        for path, methods in server.client.get("/openapi.json").json()["paths"].items()
        for method in methods
        if path.startswith("/v1/admin")
    }
    assert routes - {(method, path) for method, path, status in seen if status < 300} == set()
    assert {404, 409, 422} <= {status for _, _, status in seen}
    assert int(re.search(r"API Links:\s+(\d+) covered", report)[1]) >= 3
    assert "Refused a call out" not in server.log


def replies(server):
    """Count the server's replies by method, route and status."""
    families = text_string_to_metric_families(server.client.get("/metrics").text)
    return {
        (labels["method"], labels["route"].replace(":path", ""), int(labels["status"])): count
        for family in families
        for name, labels, count, *_ in family.samples
        if name == "wordkiln_request_duration_seconds_count"
    }
