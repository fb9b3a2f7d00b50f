"""Held-out reports, calibration, evaluation files and comparisons."""

import csv
import json
import lzma
from collections import Counter

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import wordkiln
from tests.classify.tickets import CUES, as_csv, best, tickets
from wordkiln.classify.scorer import Calibration
from wordkiln.classify.train.calibration import calibrate
from wordkiln.errors import InvalidInput, TrainingWarning


def train(texts, labels, **job):
    return wordkiln.train(texts, "classifier", labels=labels, **job)


def scored_on(path, content, *rows, **evaluation):
    path.write_text(content)
    model = train(*rows, evaluation={"labelled": [path], **evaluation})
    return model, model.info()["metrics"]["evaluation"][path.name]


def test_an_evaluations_figures_are_scikit_learns(tmp_path):
    texts, labels = tickets(300, seed=1, noise=0.3)
    model, score = scored_on(tmp_path / "test.csv", as_csv(texts, labels), *tickets(100))
    found, names = best(model, texts), [line["label"] for line in score["labels"]]
    assert score["accuracy"] == pytest.approx(metrics.accuracy_score(labels, found))
    assert score["f1"] == pytest.approx(metrics.f1_score(labels, found, average="macro"))
    ours = [
        [line[key] for line in score["labels"]] for key in ("precision", "recall", "f1", "count")
    ]
    np.testing.assert_allclose(
        ours, metrics.precision_recall_fscore_support(labels, found, labels=names)
    )
    mistakes = Counter(pair for pair in zip(labels, found, strict=True) if pair[0] != pair[1])
    assert {(p["label"], p["predicted"]): p["count"] for p in score["confused"]} == mistakes
    assert score["confused"][0]["count"] == max(mistakes.values())
    for line in score["thresholds"]:
        answers = zip(model.classify(texts, threshold=line["threshold"]), labels, strict=True)
        right = [each[0].label == label for each, label in answers if each]
        assert line["coverage"] == len(right) / len(texts)
        assert line["accuracy"] == (sum(right) / len(right) if right else None)


def test_figures_for_several_labels_are_scikit_learns(tmp_path):
    def rows(seed):
        one, two = tickets(200, seed=seed, noise=0.2), tickets(200, tuple(CUES)[1:], seed=seed + 1)
        texts = list(map(" ".join, zip(one[0], two[0], strict=True)))
        return texts, list(zip(one[1], two[1], strict=True))

    texts, labels = rows(2)
    lines = "\n".join(json.dumps({"text": t, "label": n}) for t, n in zip(*rows(2), strict=True))
    model, score = scored_on(tmp_path / "test.jsonl", lines, *rows(0))
    found = [[label for label, _ in each] for each in model.classify(texts, 4, threshold=0.5)]
    wanted, given = map(MultiLabelBinarizer(classes=list(CUES)).fit_transform, (labels, found))
    assert 0.5 < score["accuracy"] == pytest.approx(metrics.accuracy_score(wanted, given))
    assert score["f1"] == pytest.approx(metrics.f1_score(wanted, given, average="macro"))


def test_unknown_labels_and_unanswered_texts_count_as_mistakes(tmp_path):
    content = "body,kind\ncard,card\nzzz,card\nrefund,other\nflight,travel\n"
    read = {"field": "body", "label_field": "kind"}
    with pytest.warns(TrainingWarning, match="1 label.* that the model lacks: 'other'"):
        _, score = scored_on(tmp_path / "test.csv", content, *tickets(40), read=read)
    assert (score["accuracy"], score["total"]) == (0.5, 4)
    with pytest.raises(InvalidInput, match="Check that the file is for this model"):
        scored_on(tmp_path / "test.csv", "text,label\ncard,0\n", *tickets(40))


@pytest.mark.parametrize(
    ("size", "share", "folds", "held"),
    [(400, None, 5, 400), (3000, None, 1, 600), (400, 0.25, 1, 100)],
)
def test_the_report_is_on_held_out_rows_and_the_model_learns_from_all(size, share, folds, held):
    # Each text is one word of its own, which only a model that saw it could place.
    texts, labels = [f"w{row}" for row in range(size)], tickets(size)[1]
    model = train(texts, labels, params={"validation": share, "max_n": 0})
    report = model.info()["metrics"]["validation"]
    assert (report["folds"], report["total"]) == (folds, held)
    assert {line["count"] for line in report["labels"]} == {held // 4}
    assert report["accuracy"] < 0.4
    assert best(model, texts) == labels


@pytest.mark.parametrize("share", [None, 0.3])
def test_duplicates_never_straddle_the_split(share):
    forms = ("w{} v{}", "W{} V{}", "w{},  v{}!")
    texts = [form.format(row, row) for form in forms for row in range(200)]
    model = train(texts, tickets(600)[1], params={"validation": share, "max_n": 0})
    assert model.info()["metrics"]["accuracy"] < 0.4


def test_flipped_labels_head_the_list_of_mislabelled_rows():
    texts, labels = tickets(400)
    flipped = range(0, 400, 40)
    for row in flipped:
        labels[row] = "travel"
    report = train(texts, labels).info()["metrics"]["validation"]
    first = report["mislabelled"][: len(flipped)]
    assert {(r["row"] - 1, r["text"], *r["labels"], r["predicted"]) for r in first} == {
        (row, texts[row], "travel", "card") for row in flipped
    }
    assert report["confused"][0] == {"label": "travel", "predicted": "card", "count": 10}


@pytest.mark.parametrize("multi_label", [False, True])
def test_calibration_recovers_the_numbers_that_drew_the_labels(multi_label):
    random, shares = np.random.default_rng(0), np.array([0.6, 0.3, 0.1])
    priors = np.log(shares / (1 - shares) if multi_label else shares)
    shifts = (0.5 * (priors - priors.mean()) - multi_label).astype("f4")
    scores = random.normal(size=(20_000, 3)).astype("f4")
    chances = Calibration(1.2, 0.45, shifts, multi_label).probabilities(scores)
    truth = random.random(chances.shape) < chances
    if not multi_label:
        truth = random.multinomial(1, chances.astype(float).clip(0, 1) * (1 - 1e-6)).astype(bool)
    found = calibrate(scores, truth, shares, multi_label)
    np.testing.assert_allclose([*found[:2], *found.shifts], [1.2, 0.45, *shifts], atol=0.05)


@pytest.mark.parametrize(("task", "least"), [("banking77", 0.9), ("thucnews", 0.85)])
def test_real_sets_are_learned_and_calibrated(shared_data, task, least):
    folder = shared_data / "tasks" / task
    job = {"files": [folder / "train.csv.xz"], "read": {"label_field": "category"}}
    evaluation = {"labelled": [folder / "test.csv.xz"]}
    model = wordkiln.train(algorithm="classifier", evaluation=evaluation, **job)
    with lzma.open(folder / "test.csv.xz", "rt", newline="") as file:
        texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
    answers = [
        (found[0], label)
        for found, label in zip(model.classify(texts), labels, strict=True)
        if found
    ]
    chances = np.array([found.probability for found, _ in answers])
    right = np.array([found.label == label for found, label in answers])
    bins = np.minimum(15 * chances, 14).astype(int)
    error = sum(abs((chances - right)[bins == at].sum()) for at in range(15)) / len(right)
    score = model.info()["metrics"]["evaluation"]["test.csv.xz"]
    assert score["accuracy"] == pytest.approx(right.sum() / len(texts))
    assert score["calibration_error"] == pytest.approx(error, abs=1e-4)
    assert (score["accuracy"] > least, error < 0.03) == (True, True)


def test_compare_shows_the_labels_that_got_worse(tmp_path):
    test = as_csv(*tickets(200, seed=1))
    texts, labels = tickets(200)
    spoiled = [
        "card" if label == "login" and row % 16 != 2 else label for row, label in enumerate(labels)
    ]
    old, _ = scored_on(tmp_path / "test.csv", test, texts, labels)
    new, _ = scored_on(tmp_path / "test.csv", test, [*texts, "zebra"], [*spoiled, "zoo"])
    changes = new.compare(old)["labels"]
    assert (changes["added"], changes["lost"], changes["measured_on"]) == (["zoo"], [], "test.csv")
    assert [change["label"] for change in changes["worse"]][:2] == ["login", "card"]
    assert old.compare(new)["labels"]["better"][0]["label"] == "login"
    unscored = train(texts, spoiled).compare(old)["labels"]
    assert (unscored["measured_on"], unscored["worse"][0]["label"]) == (None, "login")
