"""Each folder here was written by a release, and every later one must open it whole."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

from tests.releases.record import ask
from wordkiln.service.maintenance.verification import verify_all

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))


def agrees(now, then):
    """Compare replies, allowing for new fields and for another processor's rounding."""
    match then:
        case dict():
            return all(agrees(now[name], part) for name, part in then.items())
        case list():
            return len(now) == len(then) and all(map(agrees, now, then))
        case float():
            return now == pytest.approx(then, abs=1e-4)
    return now == then


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_an_old_data_folder_verifies_answers_as_before_and_can_be_built_on(machine, release):
    shutil.copytree(release / "data", machine.settings.data_dir)
    client = machine.up().client
    findings = list(verify_all(*machine.site()))
    assert len({finding.key for finding in findings}) == len(
        machine.stored("versions") + machine.stored("files")
    )
    assert [finding for finding in findings if finding.problem] == []
    for path, body, answer in json.loads((release / "answers.json").read_bytes()):
        assert agrees(ask(client, path, body), answer), path

    assert {job["state"] for job in client.get("/v1/admin/jobs").json()["data"]} == {"succeeded"}
    assert "pairs.tsv" in client.get("/v1/models/pets").json()["metrics"]["evaluation"]
    tuned = client.queue("word2vec", "word2vec", ["text.txt"], base="word2vec")
    assert client.succeeded(tuned)["version"] == 2


def test_models_and_estimators_that_were_pickled_with_0_2_0_answer_as_before():
    models, answers = pickle.loads((Path(__file__).parent / "0.2.0/models.pickle").read_bytes())
    assert agrees(models["words"]["red"].tolist(), answers["words"])
    assert agrees(
        models["classifier"].predict_proba(["red sea"])[0].tolist(), answers["classifier"]
    )
    assert agrees(models["vectorizer"].transform(["red sea"])[0].tolist(), answers["vectorizer"])
