"""Write a small data folder with this release, and the answers that it gives.

python -m tests.releases.record

Run it once for each release that changes the schema or the stored format, and commit the new
folder. Never rewrite an old one: it stands for the folders that users already have.
"""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.harness.machine import Machine
from tests.harness.texts import TINY, VECTORS, corpus

SMALL = TINY | {"sample": 0}
TEXT = corpus(lines=40) + "new york 北京 清华大学\n".encode() * 20
JOBS = {
    "word2vec": {"params": SMALL, "text": {"phrases": {"scorer": "npmi", "threshold": 0.9}}},
    "fasttext": {"params": SMALL | {"buckets": 200, "loss": "hierarchical"}},
    "glove": {"params": TINY, "index": "approximate"},
    "nnlm": {"params": TINY | {"hidden": 8}},
    "tfidf": {},
}
QUESTIONS = [
    *(
        (f"{model}/{route}", body)
        for model in ("word2vec", "fasttext", "glove", "nnlm")
        for route, body in [
            ("vectors", {"words": ["W1", "北京", "New York", "w1x"], "missing": "null"}),
            ("neighbors", {"queries": ["w1"], "k": 3}),
            ("embed", {"texts": ["w1 w2 in New York"]}),
        ]
    ),
    ("nnlm/next-words", {"text": "w1 w2", "k": 3}),
    ("tfidf/tfidf", {"texts": ["w1 w1 w2 北京"]}),
    ("tfidf/tfidf", {"texts": ["w1 w1 w2 北京"], "weighting": "bm25"}),
    ("pets/neighbors", {"queries": ["cat"], "k": 3}),
    ("pets@staging/vectors", {"words": ["cat", "w1"]}),
]


def fill(client):
    client.upload("text.txt", TEXT)
    client.upload("pairs.tsv", b"cat dog 9\ncar bus 8\ncat bus 2\ncat car 1\n")
    for algorithm, fields in JOBS.items():
        client.succeeded(client.queue(algorithm, algorithm, ["text.txt"], **fields))
    client.train("pets", VECTORS, "import")
    tuning = {"base": "pets", "alias": "staging", "params": {"min_count": 1, "sample": 0}}
    client.succeeded(client.queue("pets", "word2vec", ["text.txt"], **tuning))
    scoring = client.post("/v1/admin/models/pets/evaluations", json={"pairs": ["pairs.tsv"]})
    client.succeeded(scoring.json()["id"])


def ask(client, path, body):
    return client.post(f"/v1/models/{path}", json=body).raise_for_status().json()


def record(target):
    with tempfile.TemporaryDirectory() as temporary, Machine(Path(temporary)) as machine:
        client = machine.up().client
        fill(client)
        answers = [[path, body, ask(client, path, body)] for path, body in QUESTIONS]
        copy = machine.folder / "copy"
        machine.run("backup", copy).check_returncode()
        shutil.copytree(copy, target / "data", ignore=shutil.ignore_patterns("*.lock", "*.key"))
    lines = ",\n".join(json.dumps(answer, ensure_ascii=False) for answer in answers)
    (target / "answers.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    record(Path(__file__).with_name(version("wordkiln")))
