"""A classifier on a server: its routes, its commands, gates and pushing."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wordkiln
from tests.classify.tickets import CUES, as_csv, tickets
from tests.cli.conftest import cli, run  # noqa: F401
from tests.docs.test_examples import as_script
from tests.harness.admin import ADMIN_KEY
from tests.harness.programs import ROOT
from wordkiln.errors import InvalidInput
from wordkiln.jobs.checks import check_arrays
from wordkiln.storage.folder import StoredVersion

TEXTS = ["my card", "", "refund or flight", "zzz", "password"]


@pytest.fixture(scope="module")
def client(service):
    with wordkiln.Client(service.url, ADMIN_KEY, batch_size=2) as client:
        yield client


@pytest.fixture(scope="module")
def local(synonyms):
    texts, labels = tickets(200)
    labels = [{"card": "=card()", "login": "-1"}.get(label, label) for label in labels]
    return wordkiln.train(texts, "classifier", labels=labels, params={"vectors": synonyms})


@pytest.fixture(scope="module")
def remote(client, local):
    client.push("pushed-intents", local)
    return client.model("pushed-intents")


@pytest.mark.parametrize("options", [{}, {"k": 3, "explain": True}, {"threshold": 0.9}])
def test_a_pushed_classifier_answers_as_it_did(local, remote, options):
    def plain(model):
        answers = model.classify(TEXTS, **options)
        shapes = [(type(found), [(type(p), p.label) for p in found]) for found in answers]
        words = [word for found in answers for p in found for word, _ in getattr(p, "words", [])]
        return shapes, words

    assert plain(remote) == plain(local)
    np.testing.assert_allclose(remote.probabilities(TEXTS), local.probabilities(TEXTS), atol=1e-6)
    assert remote.labels() == local.labels()


def test_the_routes_have_the_documented_shapes(service, remote):
    path = "/v1/models/pushed-intents"
    reply = service.client.post(f"{path}/classify", json={"texts": ["flight", "zzz"]}).json()
    assert reply == {
        "model": "pushed-intents",
        "version": 1,
        "results": [[{"label": "travel", "probability": pytest.approx(1, abs=0.1)}], []],
        "known": [True, False],
    }
    first = service.client.get(f"{path}/labels").json()["data"][0]
    assert [*first.items()][:5] == [
        *{"label": "-1", "count": 50, "precision": 1, "recall": 1, "f1": 1}.items()
    ]
    assert {*first["keywords"][:4]} == {*CUES["login"]}
    for bad in ({"k": 0}, {"threshold": 1.5}, {"texts": "card"}):
        assert service.client.post(f"{path}/classify", json={"texts": []} | bad).status_code == 422


def test_classify_reads_files_and_writes_cells_that_no_spreadsheet_runs(cli, remote, tmp_path):  # noqa: F811
    content = 'body;key\n=card(chip);@a\n"my\npassword";b\nzzz;c\nplease help;d\n'
    (tmp_path / "in.csv").write_text(content, "utf-8-sig")
    options = ["--field", "body", "--id-field", "key", "--threshold", 0.9]
    done = cli("classify", "pushed-intents", "-f", "in.csv", *options)
    rows = csv.DictReader(io.StringIO(done.out))
    assert [[row[key] for key in ("row", "id", "text", "label", "note")] for row in rows] == [
        ["2", "'@a", "'=card(chip)", "'=card()", ""],
        ["3", "b", "my\npassword", "-1", ""],
        ["4", "c", "zzz", "", "nothing known"],
        ["5", "d", "please help", "", "unsure"],
    ]
    missing = cli("classify", "pushed-intents", "-f", "in.csv")
    assert (missing.status, missing.out, "body" in missing.err) == (1, "", True)


def test_classify_takes_arguments_or_standard_input(cli, remote, monkeypatch):  # noqa: F811
    header, row = cli("classify", "pushed-intents", "flight", "--explain").rows
    assert (header, row[1], row[3]) == (
        ["Text", "Label", "Probability", "Words"],
        "travel",
        "flight",
    )
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"card\r\n\r\nrefund\r\n")))
    lines = cli("classify", "pushed-intents", "--format", "jsonl").out.splitlines()
    records = [json.loads(line) for line in lines]
    assert [(r["row"], r["known"], [each["label"] for each in r["labels"]]) for r in records] == [
        (1, True, ["=card()"]),
        (2, False, []),
        (3, True, ["refund"]),
    ]


def test_a_gate_holds_back_a_version_whose_f1_fell(cli, client, tmp_path):  # noqa: F811
    header = ("text", "category")
    texts, labels = tickets(200)
    (tmp_path / "train.csv").write_text(as_csv(texts, labels, header))
    (tmp_path / "test.csv").write_text(as_csv(*tickets(100, seed=1), header))
    (tmp_path / "worse.csv").write_text(as_csv(texts[2::4], ["card"] * 50, header))
    job = ["-a", "classifier", "--label-field", "category", "--labelled", "test.csv"]
    assert "accuracy 100.0%" in cli("train", "gated-intents", "train.csv", *job).out
    job += ["--base", "gated-intents", "-s", 'gate.metrics=["f1"]', "--json"]
    second = json.loads(cli("train", "gated-intents", "worse.csv", *job).out)
    assert "f1 on test.csv fell from 1.0000" in second["held_back"]
    assert client.model("gated-intents").info()["version"] == 1
    compared = cli("compare", "gated-intents@1", "gated-intents@2").out
    assert "Labels lost: login" in compared
    assert compared.split("Worse on test.csv")[1].splitlines()[1].startswith("login")
    assert ["card", "50", "1.0000", "1.0000", "1.0000"] in cli("labels", "gated-intents").rows


def test_the_manuals_examples_run(cli, tmp_path):  # noqa: F811
    for seed, name in enumerate(("tickets.csv", "new.csv", "test.csv")):
        (tmp_path / name).write_text(as_csv(*tickets(40, seed=seed), ("text", "category")))
    script = as_script((ROOT / "docs" / "classify.md").read_text("utf-8"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command, variables = [sys.executable, "-c", script], os.environ | {"PATH": path}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len((tmp_path / "labelled.csv").read_text().splitlines()) == 41


DAMAGE = {
    "weight_labels": lambda array: array + 4,
    "weight_bounds": lambda array: array[::-1],
    "weight_values": lambda array: array * np.nan,
    "ngram_slots": lambda array: np.full_like(array, array.max()),
    "char_slots": lambda array: array | (array != 0) << 23,
    "words_slots": lambda array: array[:-1],
    "feature_sizes": lambda array: array + np.array([0, 0, 0, 1, 0]),
    "idf": np.zeros_like,
    "char_idf": lambda array: array[:-1],
    "biases": lambda array: array[:-1],
    "dense_weights": lambda array: array[:-1],
    "calibration_shifts": lambda array: array[:1],
    "label_bounds": lambda array: array + 1,
    "row_labels": lambda array: array - 1,
    "row_label_bounds": lambda array: array[1:],
    "vectors_vocab_bucket_members": lambda array: array + 1,
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_pushed_array_that_would_mislead_a_kernel_is_refused(local, name):
    version = local._version
    check_arrays(version)
    arrays = {**version.arrays, name: DAMAGE[name](version.arrays[name])}
    with pytest.raises(InvalidInput, match="sound copy"):
        check_arrays(StoredVersion.in_memory("damaged", version.manifest, arrays))


def test_the_commands_lead_from_texts_to_topics_to_a_classifier(cli, client, tmp_path):  # noqa: F811
    texts, labels = tickets(300)
    (tmp_path / "in.csv").write_text(as_csv(texts, range(300), ("text", "id")))
    assert "It has 4 topics" in cli("topics", "found", "in.csv").out
    old = client.model("found").classify(["flight abroad"])[0][0].label
    assert old in cli("labels", "found").out
    cli("topics", "found", "--rename", f"{old}=Trips")
    (tmp_path / "new.csv").write_text(as_csv(*tickets(300, seed=1)))
    cli("topics", "found", "new.csv")
    assert client.model("found").classify(["flight abroad"])[0][0].label == "Trips"

    chosen = [*csv.DictReader(io.StringIO(cli("suggest", "found", "in.csv", "-k", 40).out))]
    assert [texts[int(row["row"]) - 2] for row in chosen] == [row["text"] for row in chosen]
    assert (len(chosen), {row["label"] for row in chosen}) == (40, {""})
    filled = [row["text"] for row in chosen], [labels[int(row["row"]) - 2] for row in chosen]
    (tmp_path / "filled.csv").write_text(as_csv(*filled))
    cli("train", "found", "filled.csv", "--algorithm", "classifier", "--base", "found")
    assert {label.label for label in client.model("found").labels()} == {*CUES}
    assert cli("labels", "found", "--mislabelled").out.startswith("file,row,id,labels,")


def test_training_rows_need_the_admin_key(service, client):
    client.push("quoting", wordkiln.train(tickets(200)[0], "topics"))
    with wordkiln.Client(service.url) as reader:
        model = reader.model("quoting")
        assert {len(label.examples) for label in model.labels()} == {0}
        assert {point.text for point in model.map()} == {None}
        with pytest.raises(wordkiln.errors.WordkilnError, match="admin key"):
            model.mislabelled()
    assert all(point.text for point in client.model("quoting").map())
