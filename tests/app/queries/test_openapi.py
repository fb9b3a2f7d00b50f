"""The OpenAPI document is true of the server: for its own examples, and for made-up requests."""

import re
import subprocess

import jsonschema
import pytest

from tests.harness.fuzzer import fuzz
from tests.harness.programs import ROOT

REFS = """
[dictionaries.refs]
values = ["wiki", "wiki@1", "wiki-tfidf", "wiki-nnlm", "intents", "subwords", "help"]
[dictionaries.words]
values = ["king", "queen", "nothing", "c#", "the"]
[parameters]
"path.ref" = { dictionary = "refs", probability = 0.9 }
"query.word" = { dictionary = "words", probability = 0.7 }
"""


@pytest.fixture(scope="module")
def document(server):
    return server.client.get("/openapi.json").json()


def test_every_querys_example_runs_and_its_reply_is_as_described(server, document):
    operations = [
        (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        if path.startswith("/v1/") and "admin" not in path
    ]
    assert len(operations) > 20
    for method, path, operation in operations:
        given = {"path": {}, "query": {}}
        for parameter in operation.get("parameters", []):
            for value in parameter["schema"].get("examples", []):
                given[parameter["in"]][parameter["name"]] = value
        body = None
        if "requestBody" in operation:
            name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
            [body] = document["components"]["schemas"][name.rpartition("/")[2]]["examples"]
        url = path.format(**given["path"])
        reply = server.client.request(method, url, params=given["query"], json=body)
        assert reply.status_code == 200, (url, reply.text)
        described = operation["responses"]["200"]
        assert all(header in reply.headers for header in described.get("headers", {}))
        if not path.endswith("export"):
            schema = described["content"]["application/json"]["schema"]
            jsonschema.validate(reply.json(), schema | {"components": document["components"]})


def test_the_manuals_commands_run(server, tmp_path):
    page = (ROOT / "docs" / "queries.md").read_text("utf-8")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    script = script.replace("http://127.0.0.1:8000", server.url)
    strict = 'curl() { command curl --fail-with-body --noproxy "*" -sS "$@" > /dev/null; }\n'
    assert script.count("curl") > 5
    subprocess.run(["bash", "-ec", strict + script], check=True, cwd=tmp_path)


def test_schemathesis_finds_no_server_error_and_no_undescribed_reply(server, tmp_path):
    """The admin routes, which change things, have a test of their own."""
    (tmp_path / "schemathesis.toml").write_text(REFS)
    fuzz(server, tmp_path, exclude_path_regex="^/v1/admin", phases="fuzzing", max_examples=20)
