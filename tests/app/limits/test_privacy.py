"""What each caller may ask, and what it is shown. The callers' addresses are only simulated."""

import json
from typing import get_args

import pytest
from fastapi.testclient import TestClient
from pydantic import BaseModel, ValidationError

import wordkiln
from app.access.loopback import why_remote
from app.main import create_app
from app.queries.redaction import PRIVATE_SETTINGS
from app.serving import catalog
from tests.classify.tickets import as_csv, tickets
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import settings_for
from tests.harness.publishing import publish
from tests.harness.texts import VECTORS
from wordkiln.core.specs.base import FileName
from wordkiln.errors import Unauthorized
from wordkiln.registry import ALGORITHMS
from wordkiln.service.settings import Settings

ADMIN = {"Authorization": f"Bearer {ADMIN_KEY}"}
REMOTE = "203.0.113.9"
ORIGIN = "https://app.example"
LOOKUP = "/v1/models/pets/vectors?word=cat"
PAIRS = "cat dog 9\ncat cat 10\n"


@pytest.fixture(scope="module")
def versions(build_model):
    """Every file's name, and every row that a report quotes, has the word `secret`."""
    texts, labels = tickets(60, noise=0.3)
    rows = as_csv([f"secret {text}" for text in texts], labels)
    judged = {"secret.jsonl": '{"_id": "1", "text": "secret hat"}', "secret.qrels": "1 0 0 1\n"}
    return {
        "pets": build_model(
            VECTORS,
            "import",
            files=["secret.vec"],
            uploads={"secret.txt": PAIRS},
            evaluation={"pairs": ["secret.txt"]},
        ),
        "intents": build_model(
            rows, "classifier", files=["secret.csv"], evaluation={"labelled": ["secret.csv"]}
        ),
        "faq": build_model(
            "red hat\nblue scarf",
            "index",
            files=["secret.txt"],
            params={"vectors": None},
            uploads=judged,
            evaluation={"retrieval": {"queries": "secret.jsonl", "qrels": "secret.qrels"}},
        ),
    }


@pytest.fixture
def settings(versions, tmp_path):
    settings = settings_for(tmp_path / "data")
    for model, version in versions.items():
        publish(settings, version.folder, model)
    return settings


def caller(settings, address="127.0.0.1", **changes):
    app = create_app(settings.model_copy(update=changes))
    return TestClient(app, "http://127.0.0.1:8000", client=(address, 50_000))


def is_loopback(peer="127.0.0.1", version="1.1", **headers):
    headers = {"host": "localhost"} | headers
    pairs = [(name.replace("_", "-").encode(), text.encode()) for name, text in headers.items()]
    scope = {"client": peer and (peer, 1), "http_version": version, "headers": pairs}
    return why_remote(scope, {ORIGIN}) is None


def test_loopback_is_known_by_each_of_its_addresses_and_names():
    assert all(map(is_loopback, ["127.0.0.1", "127.8.0.2", "::1", "::ffff:127.0.0.1"]))
    assert not any(map(is_loopback, [REMOTE, "172.17.0.1", f"::ffff:{REMOTE}", "::", None]))
    for host in ["LocalHost:80", "localhost.", "a.localhost", "127.0.0.1:8000", "[::1]:8000"]:
        assert is_loopback(host=host), host
    for host in ["", "localhost.a.example", "127.0.0.1.a.example", "alocalhost", "a@localhost"]:
        assert not is_loopback(host=host), host


def test_a_relayed_request_is_not_from_loopback():
    for name in ["forwarded", "x_forwarded_for", "x_real_ip", "via"]:
        assert not is_loopback(**{name: "127.0.0.1"})
    assert not is_loopback(version="1.0")
    assert not is_loopback(sec_fetch_site="cross-site")
    assert not is_loopback(sec_fetch_site="cross-site", origin="https://other.example")
    assert is_loopback(sec_fetch_site="cross-site", origin=ORIGIN)
    assert is_loopback(sec_fetch_site="same-origin")


@pytest.mark.parametrize(("address", "host"), [(REMOTE, "localhost"), ("::1", "other.example")])
def test_with_no_key_set_no_query_is_answered_beyond_loopback(settings, address, host):
    with caller(settings, address) as client:
        client.headers["Host"] = host
        for path, operations in client.app.openapi()["paths"].items():
            for method in operations if path.startswith("/v") and "admin" not in path else ():
                reply = client.request(method, path.replace("{ref}", "pets"))
                assert reply.status_code == 401, path
                assert "WORDKILN_READ_KEY" in reply.text
                assert "WORDKILN_PUBLIC" in reply.text
        assert client.get(LOOKUP, headers=ADMIN).status_code == 200


def test_a_public_server_answers_any_query_but_no_admin_call(settings):
    with caller(settings, REMOTE, public=True) as client:
        assert client.get(LOOKUP, headers={"Host": "other.example"}).status_code == 200
        assert client.get("/v1/admin/jobs").status_code == 401
    with pytest.raises(ValidationError, match="unset one"):
        Settings(public=True, read_key="a-key")


def test_health_and_metrics_name_models_only_to_those_who_may_query(settings):
    with caller(settings, REMOTE) as client:
        client.get(LOOKUP, headers=ADMIN)
        assert 'model="pets"' in client.get("/metrics", headers=ADMIN).text
        page = client.get("/metrics").text
        assert "pets" not in page
        assert 'wordkiln_word_lookups_total{source="vocabulary"} 1.0' in page
    for array in (settings.data_dir / "versions").glob("pets-*/*.npy"):
        array.unlink()
    with caller(settings, REMOTE) as client:
        hidden, shown = (client.get("/readyz", headers=key) for key in ({}, ADMIN))
        assert (hidden.status_code, shown.status_code) == (503, 503)
        assert "pets" in shown.text
        assert "pets" not in hidden.text


def test_rows_and_file_names_need_the_admin_key_even_on_loopback(settings, versions):
    with caller(settings) as client:
        assert "secret" not in client.get("/v1/models").text
        for model in versions:
            for route in ["", "/versions", f"/compare?to={model}@1"]:
                path = f"/v1/models/{model}{route}"
                plain, whole = (client.get(path, headers=key) for key in ({}, ADMIN))
                assert plain.status_code == 200
                assert "secret" in whole.text, path
                assert "secret" not in plain.text, path
            info = client.get(f"/v1/models/{model}").json()
            [score] = info["metrics"]["evaluation"].values()
            assert info["redacted"]
            assert score["total"] > 0
            for format in info["exports"]:
                path = f"/v1/models/{model}/export?format={format}"
                assert (client.get(path).status_code == 401) == (format == "wordkiln")
            assert client.get(path, headers=ADMIN).status_code == 200


def test_every_setting_that_names_a_file_is_private():
    def names_file(kind):
        return kind == FileName or any(map(names_file, get_args(kind)))

    def paths(model, prefix=""):
        for name, field in model.model_fields.items():
            if names_file(field.annotation) or field.metadata == FileName.__metadata__[0].metadata:
                yield prefix + name
            for part in (field.annotation, *get_args(field.annotation)):
                if isinstance(part, type) and issubclass(part, BaseModel):
                    yield from paths(part, f"{prefix}{name}.")

    found = {path for job in ALGORITHMS.values() for path in paths(job)}
    assert found >= {"files", "params.teacher", "evaluation.retrieval.qrels"}
    assert [path for path in found if not path.startswith(PRIVATE_SETTINGS)] == []


def test_an_index_with_no_alias_soon_needs_the_admin_key_beyond_loopback(
    settings, versions, monkeypatch
):
    for model in ("faq", "pets"):
        publish(settings, versions[model].folder, model, alias=None)
    routes = ["faq@1/documents", "faq@1/export?format=pgvector", "faq/compare?to=faq@1"]

    def statuses(client, **options):
        return {client.get(f"/v1/models/{route}", **options).status_code for route in routes}

    def promote(version):
        path = "/v1/admin/models/faq/aliases/live"
        assert client.put(path, json={"version": version}, headers=ADMIN).is_success

    with caller(settings, read_key="for-reading") as client:
        client.headers["Authorization"] = "Bearer for-reading"
        afar = {"X-Forwarded-For": REMOTE}
        assert client.get("/v1/models/faq@2/documents", headers=afar).status_code == 401
        assert client.get("/v1/models/pets@2/vectors?word=cat", headers=afar).status_code == 200
        promote(2)
        assert statuses(client, headers=afar) == {200}
        monkeypatch.setattr(catalog, "_GRACE_SECONDS", 0)
        assert statuses(client, headers=afar) == {401}
        assert statuses(client) == statuses(client, headers=afar | ADMIN) == {200}
        promote(1)
        assert statuses(client, headers=afar) == {200}


def test_the_client_and_the_commands_say_what_needs_the_admin_key(machine, versions, tmp_path):
    publish(machine.settings, versions["intents"].folder, "intents")
    url = machine.serve().url
    with wordkiln.Client(url, "") as client:
        assert "secret" not in json.dumps(client.model("intents").info())
        with pytest.raises(Unauthorized, match="WORDKILN_ADMIN_KEY"):
            client.pull("intents", tmp_path / "pulled")
    done = machine.run("labels", "intents", url=url, admin_key=None)
    assert done.returncode == 0
    assert "accuracy" in done.stdout
    assert "only with WORDKILN_ADMIN_KEY" in done.stderr
