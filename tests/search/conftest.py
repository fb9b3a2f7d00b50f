import json
import lzma

import pytest

import wordkiln
from tests.cli.conftest import cli, run  # noqa: F401
from tests.search.samples import AS_WRITTEN, zipf_texts


@pytest.fixture(scope="session")
def records():
    """Enough for two windows of postings. Every 50th is long enough to be cut."""
    texts = zipf_texts(4500, 1)
    texts[::50] = zipf_texts(90, 2, longest=1500)
    return [
        {"id": f"d{row}", "text": text, "shelf": row % 100, "tags": ["even", "odd"][row % 2 :]}
        for row, text in enumerate(texts)
    ]


@pytest.fixture(scope="session")
def index(records):
    read = {"id_field": "id", "keep_fields": ["shelf", "tags"]}
    params = {"dim": 24, "threads": 1}
    return wordkiln.train(records, "index", read=read, text=AS_WRITTEN, params=params)


@pytest.fixture(scope="session")
def task(shared_data):
    """The index, the queries and the files of a search set."""

    def open_task(name):
        folder = shared_data / "tasks" / name
        files = {"queries": folder / "queries.jsonl.xz", "qrels": folder / "qrels.tsv.xz"}
        model = wordkiln.train(
            algorithm="index",
            files=folder / "corpus.jsonl.xz",
            read={"id_field": "_id"},
            evaluation={"retrieval": files},
        )
        with lzma.open(files["queries"], "rt", encoding="utf-8") as lines:
            return model, {query["_id"]: query["text"] for query in map(json.loads, lines)}, files

    return open_task
