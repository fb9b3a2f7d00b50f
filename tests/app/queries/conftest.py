import pytest

from tests.app.queries.models import TEXT, WORDS, vector_file
from tests.classify.tickets import as_csv, tickets
from tests.harness.machine import Machine
from tests.harness.publishing import publish
from tests.harness.texts import TINY

HELP = "text,topic\n" + TEXT.replace("\n", ",people\n")


@pytest.fixture(scope="session")
def versions(build_model):
    """A model of each kind, under the names that the API's examples use."""
    subwords = TINY | {"min_n": 4, "buckets": 100_000, "sample": 0}
    return {
        "wiki": build_model(vector_file(WORDS), "import"),
        "wiki-tfidf": build_model(TEXT, "tfidf"),
        "wiki-nnlm": build_model(TEXT, "nnlm", params=TINY),
        "intents": build_model(as_csv(*tickets(40)), "classifier", files=["tickets.csv"]),
        "help": build_model(
            HELP, "index", files=["help.csv"], params={"dim": 8}, read={"keep_fields": ["topic"]}
        ),
        "subwords": build_model(TEXT, "fasttext", params=subwords),
    }


@pytest.fixture(scope="session")
def server(versions, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("queries")) as machine:
        for model, version in versions.items():
            publish(machine.settings, version.folder, model)
        yield machine.serve()


@pytest.fixture(scope="session")
def ask(server):
    """Put a question to a route of `wiki`, check the reply's status, and return its JSON."""

    def ask(route, body=None, *, model="wiki", status=200, **params):
        method = "GET" if body is None else "POST"
        path = f"/v1/models/{model}/{route}"
        reply = server.client.request(method, path, params=params, json=body)
        assert reply.status_code == status, reply.text
        return reply.json() if reply.is_success else reply.json()["error"]

    return ask
