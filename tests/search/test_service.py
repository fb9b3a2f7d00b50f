"""An index on a server: its routes, its commands and its page of the manual."""

import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import wordkiln
from tests.docs.test_examples import BLOCK
from tests.harness.admin import ADMIN_KEY
from tests.harness.programs import ROOT
from tests.search.samples import ids
from wordkiln.errors import InvalidInput, NotFound

FAQ = [
    {
        "id": "pin",
        "title": "PINs",
        "text": "Reset the PIN of a card",
        "topic": "cards",
        "year": 2025,
    },
    {"id": "lost", "title": "Loss", "text": "Freeze a lost card", "topic": "cards", "year": 2019},
    {"id": "hours", "title": "Hours", "text": "We open at nine", "topic": "shops", "year": 2024},
]
FILES = {
    "articles/cards/reset.md": "# Resetting a card\n\nOpen the app.\n\nChoose Reset \x1b[31m.\n",
    "articles/hours.txt": "Opening hours\nWe open at nine. \x1b[31m\n",
    "faq.jsonl": "\n".join(map(json.dumps, FAQ)),
    "changes.jsonl": json.dumps(FAQ[1] | {"text": "Block a stolen card"}),
    "queries.jsonl": '{"_id": "q", "text": "stolen"}',
    "qrels.tsv": "q\tlost\t1",
}


@pytest.fixture(scope="module")
def client(service):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        yield client


@pytest.fixture(scope="module")
def remote(client, index):
    return client.model(client.push("searched", index).ref)


@pytest.fixture
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)


def test_a_remote_index_answers_as_the_local_one_does(remote, index):
    queries = ["w3 w50", {"id": "d7"}, {"vector": [1.0] * 24}, "unheard"]
    for options in (
        {},
        {"mode": "dense", "k": 200},
        {"filter": {"shelf": {"lt": 3}, "tags": "even"}},
    ):
        assert remote.search_batch(queries, **options) == index.search_batch(queries, **options)
    assert remote.documents(["d50", "d2"]) == index.documents(["d50", "d2"])
    assert remote.duplicates(0.9) == index.duplicates(0.9)
    assert (remote.embed(["w3"]) == index.embed(["w3"])).all()
    assert len(remote) == 4500


def test_searches_that_share_a_pass_get_their_own_hits(service, remote, index):
    def ask(n):
        asked = {"q": f"w{n} w{n + 1}", "k": 1 + n % 3, "mode": ["bm25", "hybrid"][n % 2]}
        reply = service.client.get("/v1/models/searched/search", params=asked).json()
        return reply["results"] == [hit._asdict() for hit in index.search(asked.pop("q"), **asked)]

    with ThreadPoolExecutor(12) as threads:
        assert all(threads.map(ask, range(60)))


def test_a_server_refuses_what_the_library_does(remote, service):
    with pytest.raises(NotFound, match="No document has the id 'x'"):
        remote.search({"id": "x"})
    with pytest.raises(InvalidInput, match="'shelf', 'tags'"):
        remote.search("w1", filter={"size": 1})
    for body in ({"queries": ["w1"] * 1000, "k": 1000}, {"queries": ["a" * 20_001]}):
        assert service.client.post("/v1/models/searched/search", json=body).status_code == 413


def test_a_folder_of_articles_gives_hits_that_name_their_files(cli, files):
    assert cli("index", "articles", "articles/").status == 0
    lines = cli("search", "articles", "reset", "my", "card").out.splitlines()
    assert lines[0].startswith("1. cards/reset.md  (")
    assert lines[1:3] == [
        "   Resetting a card, characters 0-51",
        "   Resetting a card Open the app. Choose Reset [31m.",
    ]
    assert cli("search", "articles", "nine").out.endswith("We open at nine. \\x1b[31m\n")
    assert cli("search", "articles", "zebra").out == "No document matches. Try other words.\n"
    assert "kept fields are: none" in cli("search", "articles", "card", "--filter", "a=1").err


def test_an_index_outlives_the_model_that_it_copied(client, tmp_path):
    (tmp_path / "glove.txt").write_text("cat 1 0\nkitten 0.9 0.1\nship 0 1\nboat 0.1 0.9\n")
    client.push("lender", wordkiln.load(tmp_path / "glove.txt"))
    client.train("borrower", texts=["cat"], algorithm="index", params={"vectors": "lender"})
    client.delete_model("lender")
    client.train("borrower", texts=["ship"], algorithm="index", base="borrower")
    assert ids(client.model("borrower").search("boat")) == ["1"]


def test_the_manuals_examples_run_and_its_gate_holds_the_worse_index(cli, service, client, files):
    """Commands run in this process, which saves a second on each."""
    printed, names = "", {}
    page, updating = (
        (ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("search", "updating")
    )
    job = BLOCK.search(updating, updating.index("## Jobs"))[0]
    for _, language, code in BLOCK.findall(page.replace("## Evaluating", job)):
        if language == "python":
            exec(code, names)
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
            command = shlex.split(line.replace("http://127.0.0.1:8000", service.url), comments=True)
            if command[0] == "curl":
                subprocess.run(
                    [*command, "--fail", "--noproxy", "*"], check=True, capture_output=True
                )
            else:
                status, out, err = cli(*command[1:])
                assert status == 0, err
                printed += out + err
    assert names["found"][0].metadata["topic"] == "cards"
    assert "ndcg on qrels.tsv fell from 1.0000 to 0.0000" in printed
    assert "0 got better and 1 worse" in printed
    assert ids(client.model("faq").documents().data) == ["pin", "lost"]
