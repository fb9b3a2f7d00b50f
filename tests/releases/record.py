"""Write a small data folder with this release, the answers that it gives, and the release's names.

python -m tests.releases.record

Run it once for each release, and commit the new folder. Never rewrite an old one: it stands for the
folders and the programs that users already have.
"""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.classify.tickets import as_csv, tickets
from tests.encoders.pretrained import tiny
from tests.harness.machine import Machine
from tests.harness.texts import TINY, VECTORS, corpus
from tests.releases.surface import surface

SMALL = TINY | {"sample": 0}
TEXT = corpus(lines=40) + "new york 北京 清华大学\n".encode() * 20
JOBS = {
    "word2vec": {"params": SMALL, "text": {"phrases": {"scorer": "npmi", "threshold": 0.9}}},
    "fasttext": {"params": SMALL | {"buckets": 200, "loss": "hierarchical"}},
    "glove": {"params": TINY, "index": "approximate"},
    "nnlm": {"params": TINY | {"hidden": 8}},
    "tfidf": {},
    "contrastive": {"params": TINY, "storage": "int8"},
}
TICKET_JOBS = {
    "index": {"params": {"dim": 8}, "read": {"keep_fields": ["label"]}, "index": "approximate"},
    "classifier": {},
    "topics": {"params": {"topics": 4}},
}
QUESTIONS = [
    *(
        (f"{model}/{route}", body)
        for model in ("word2vec", "fasttext", "glove", "nnlm", "contrastive")
        for route, body in [
            ("vectors", {"words": ["W1", "北京", "New York", "w1x"], "missing": "null"}),
            ("neighbors", {"queries": ["w1"], "k": 3}),
            ("embed", {"texts": ["w1 w2 in New York"]}),
        ]
    ),
    ("nnlm/next-words", {"text": "w1 w2", "k": 3}),
    ("tfidf/tfidf", {"texts": ["w1 w1 w2 北京"]}),
    ("tfidf/tfidf", {"texts": ["w1 w1 w2 北京"], "weighting": "bm25"}),
    *(
        ("index/search", {"queries": ["locked passwords"], "k": 3, "mode": mode})
        for mode in ("bm25", "dense", "hybrid")
    ),
    ("index/search", {"queries": [{"id": "1"}], "k": 3, "filter": {"label": "refund"}}),
    ("classifier/classify", {"texts": ["my card", "money abroad"], "k": 2}),
    ("topics/classify", {"texts": ["my card", "money abroad"], "k": 2}),
    ("encoder/embed", {"texts": ["the bank"]}),
    ("written/search", {"queries": ["zebra", "locked passwords"], "k": 3}),
    ("cascade/classify", {"texts": ["my card", "the bank"], "k": 2}),
    ("pets/neighbors", {"queries": ["cat"], "k": 3}),
    ("pets@staging/vectors", {"words": ["cat", "w1"]}),
]


def fill(client, folder):
    client.upload("text.txt", TEXT)
    client.upload("pairs.tsv", b"cat dog 9\ncar bus 8\ncat bus 2\ncat car 1\n")
    for algorithm, fields in JOBS.items():
        client.succeeded(client.queue(algorithm, algorithm, ["text.txt"], **fields))
    client.upload("tickets.csv", as_csv(*tickets(40)))
    for algorithm, fields in TICKET_JOBS.items():
        client.succeeded(client.queue(algorithm, algorithm, ["tickets.csv"], **fields))
    archive = shutil.make_archive(folder / "tiny", "zip", tiny.write(folder / "tiny"))
    client.train("encoder", Path(archive).read_bytes(), "encoder", params={"precision": "float32"})
    for model, algorithm in {"written": "index", "cascade": "classifier"}.items():
        params = {"encoder": "encoder"} | ({"dim": 8} if algorithm == "index" else {})
        client.succeeded(client.queue(model, algorithm, ["tickets.csv"], params=params))
    change = {"documents": [{"id": "new", "text": "a zebra"}], "remove": ["2"]}
    client.post("/v1/admin/models/written/documents", json=change).raise_for_status()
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
        fill(client, machine.folder)
        answers = [[path, body, ask(client, path, body)] for path, body in QUESTIONS]
        copy = machine.folder / "copy"
        machine.run("backup", copy).check_returncode()
        shutil.copytree(
            copy, target / "data", ignore=shutil.ignore_patterns("*.lock", "*.key", "*.reserve")
        )
        names = surface(machine.settings)
    lines = ",\n".join(json.dumps(answer, ensure_ascii=False) for answer in answers)
    (target / "answers.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
    parts = ",\n".join(f' "{part}": {{\n{_a_line_each(names[part])}\n }}' for part in names)
    (target / "surface.json").write_text(f"{{\n{parts}\n}}\n", encoding="utf-8")


def _a_line_each(entries):
    return ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in entries.items())


if __name__ == "__main__":
    record(Path(__file__).with_name(version("wordkiln")))
