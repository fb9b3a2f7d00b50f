"""Import, evaluation, export and comparison over HTTP, with a real server and trainer."""

import re

import numpy as np
import pytest

from tests.harness.programs import ROOT

FIRST = b"king 1 0 1\nqueen 0 1 1\nman 1 0 0\nice tea 0 0 -1\n"
SECOND = b"king 0 1 1\nqueen -1 0 1\nman 0 1 0\nwoman -1 0 0\n"
MODEL = "/v1/models/formats"


@pytest.fixture(scope="module")
def client(service):
    client = service.client
    client.upload("formats.csv", b"man,king,9\nking,queen,5\nman,queen,1\nman,woman,2\n")
    client.train("formats", FIRST, "import")
    evaluation = {"pairs": ["formats.csv"]}
    queued = client.post("/v1/admin/models/formats@1/evaluations", json=evaluation)
    client.succeeded(queued.json()["id"])
    client.train("formats", SECOND, "import", evaluation=evaluation, align_to="formats")
    return client


def test_export_streams_a_file_that_names_its_version(client):
    reply = client.get(f"{MODEL}@1/export", params={"limit": 2})
    assert reply.text == "2 3\nking 1.0 0.0 1.0\nqueen 0.0 1.0 1.0\n"
    assert reply.headers["X-Model-Version"] == "formats@1"
    assert reply.headers["Content-Disposition"] == 'attachment; filename="formats-1.vec"'


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("@1/export?format=glove", 422, "'ice tea'"),
        ("/export?format=csv", 422, "word2vec-binary"),
        ("/compare", 422, "to"),
        ("/compare?to=formats@9", 404, "9"),
        ("/compare?to=formats@1&top_words=20001", 422, "20000"),
    ],
)
def test_a_refusal_comes_before_any_content(client, path, status, cause):
    reply = client.get(MODEL + path)
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


def test_compare_sees_words_alignment_and_later_evaluations(client):
    reply = client.get(f"{MODEL}/compare", params={"to": "formats@1"}).json()
    assert (reply["version"], reply["to"]) == (2, {"model": "formats", "version": 1})
    assert (reply["words"]["added_words"], reply["words"]["lost_words"]) == (["woman"], ["ice tea"])
    assert reply["neighbors"] == {"k": 2, "words": 3, "overlap": 1}
    assert reply["mean_cosine"] == pytest.approx(1)
    coverage = {"metric": "formats.csv: coverage", "before": 0.75, "after": 1, "change": 0.25}
    assert coverage in reply["metrics"]


def test_the_manuals_embedding_matrix_has_a_row_for_each_token(client):
    page = (ROOT / "docs" / "import-export.md").read_text("utf-8")
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    url = str(client.base_url.join(f"{MODEL}@1"))
    names = {}
    exec(example.replace("http://127.0.0.1:8000/v1/models/glove", url), names)
    assert names["matrix"].dtype == np.float32
    assert names["matrix"].tolist() == [[0, 0, 0], [1, 0, 1], [0, 1, 1]]
