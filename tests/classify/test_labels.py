"""How a classifier reads labels: rows with none, matrices, spellings, and lists in one cell."""

import json
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import wordkiln
from tests.classify.tickets import as_csv, best, tickets
from wordkiln.errors import InvalidInput, TrainingWarning
from wordkiln.sklearn import TextClassifier

TEXTS, TOPICS = tickets(200)
NEW_TEXTS, NEW_TOPICS = tickets(40, seed=1)
TAGS = ("card", "refund")


def train(texts, labels, **job):
    return wordkiln.train(texts, "classifier", labels=labels, **job)


def from_file(path, content, **job):
    path.write_text(content)
    return wordkiln.train(algorithm="classifier", files=[path], **job)


def tagged(topics, tags=TAGS):
    return [[topic] if topic in tags else [] for topic in topics]


def answers(model, texts=NEW_TEXTS):
    return [[label for label, _ in found] for found in model.classify(texts)]


def counts(model):
    return {label.label: label.count for label in model.labels()}


@pytest.mark.parametrize("tags", [TAGS, ("card",)])
def test_an_empty_list_is_a_negative_example(tags, tmp_path):
    model = wordkiln.load(train(TEXTS, tagged(TOPICS, tags)).save(tmp_path / "saved"))
    assert answers(model) == tagged(NEW_TOPICS, tags)
    report = model.info()["metrics"]["validation"]
    assert (report["total"], report["accuracy"]) == (200, 1)
    np.testing.assert_allclose(model.probabilities(["zzz"]), 0.25)


def test_a_matrix_with_rows_of_zeros_predicts_zeros():
    def matrix(topics):
        return np.array(topics)[:, None] == np.array(TAGS)

    estimator = TextClassifier().fit(TEXTS, matrix(TOPICS).astype(int))
    np.testing.assert_array_equal(estimator.predict(NEW_TEXTS), matrix(NEW_TOPICS))
    assert not estimator.predict(["zzz"]).any()


@pytest.mark.parametrize("form", ["lists.csv", "cells.csv", "a.jsonl", "a.txt"])
def test_a_file_can_say_that_no_label_applies(form, tmp_path):
    texts, labels = TEXTS[::-1], tagged(TOPICS[::-1])
    rows = [*zip(texts, labels, strict=True)]
    content, job = {
        "lists.csv": (as_csv(texts, labels), {}),
        "cells.csv": (as_csv(texts, map("|".join, labels)), {"read": {"label_separator": "|"}}),
        "a.jsonl": ("\n".join(json.dumps({"text": t, "label": own}) for t, own in rows), {}),
        "a.txt": (
            "\n".join("".join(f"__label__{name} " for name in own) + t for t, own in rows),
            {"params": {"multi_label": True}},
        ),
    }[form]
    assert answers(from_file(tmp_path / form, content, **job)) == tagged(NEW_TOPICS)


def test_a_missing_label_is_negative_only_where_rows_have_several():
    labels = [own or None for own in tagged(TOPICS)]
    with pytest.warns(TrainingWarning, match="100 of 200 rows have no label, and were left out"):
        assert train(TEXTS, labels).info()["metrics"]["documents"] == 100
    with pytest.warns(TrainingWarning, match="100 of 201 rows .* that no label applies to"):
        model = train([*TEXTS, "card refund"], [*labels, TAGS])
    assert answers(model) == tagged(NEW_TOPICS)


def test_a_test_file_scores_its_negative_rows(tmp_path):
    (test := tmp_path / "test.csv").write_text(
        as_csv(["card chip", "flight", "money"], ["card", "", ""])
    )
    model = train(TEXTS, tagged(TOPICS), evaluation={"labelled": test})
    score = model.info()["metrics"]["evaluation"]["test.csv"]
    assert (score["total"], score["accuracy"], score["confused"]) == (3, pytest.approx(2 / 3), [])
    assert [(row["row"], row["labels"]) for row in score["mislabelled"]] == [(4, [])]


def test_an_update_keeps_negative_rows_and_can_take_a_label_away():
    old = train([*TEXTS, "zebra crossing"], [*tagged(TOPICS), ["card"]])
    new = train(["zebra crossing"], [[]], base=old)
    assert answers(old, ["zebra crossing"]) + answers(new, ["zebra crossing"]) == [["card"], []]
    assert (answers(new), new.info()["metrics"]["documents"]) == (tagged(NEW_TOPICS), 201)


def test_an_update_parts_cells_as_its_base_did():
    old = train(TEXTS, TOPICS, read={"label_separator": "|"})
    assert counts(train(["x"], ["new|newer"], base=old)).keys() == {*TOPICS, "new", "newer"}


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.array,
        lambda y: np.array(y, bool),
        lambda y: np.array(y, float),
        sparse.csr_array,
    ],
)
def test_a_matrix_given_as_labels_is_refused(convert):
    with pytest.raises(InvalidInput, match="matrix"):
        train(TEXTS[:4], convert([[1, 0], [0, 1]] * 2))


def test_lists_of_the_labels_0_and_1_are_no_matrix():
    assert counts(train(TEXTS[:12], [[0], [1], [0, 1]] * 4)) == {"0": 8, "1": 8}


@pytest.mark.parametrize("source", ["memory", "a.csv", "a.jsonl", "a.parquet"])
def test_labels_that_a_gap_made_float_are_the_integers(source, tmp_path):
    frame = pd.DataFrame({"text": TEXTS[:41], "label": [1, 2] * 20 + [None]})
    path = tmp_path / source
    if source == "a.jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif source != "memory":
        getattr(frame, f"to_{path.suffix[1:]}")(path)
    given = (
        {"texts": frame.text, "labels": frame.label} if source == "memory" else {"files": [path]}
    )
    with pytest.warns(TrainingWarning, match="1 of 41 rows have no label"):
        old = wordkiln.train(algorithm="classifier", **given)
    assert counts(train(["more"], [1], base=old)) == {"1": 21, "2": 20}


def test_an_update_and_a_test_file_take_the_spelling_of_the_base(tmp_path):
    (test := tmp_path / "test.csv").write_text(as_csv(["card chip", "money"], [1, 2]))
    old = train(TEXTS, ["1.0", "2.0", "3.0", "4.0"] * 50)
    new = train(["more"], [1], base=old, evaluation={"labelled": test})
    assert counts(new) == {"1.0": 51, "2.0": 50, "3.0": 50, "4.0": 50}
    assert new.info()["metrics"]["evaluation"]["test.csv"]["accuracy"] == 1


def test_versions_stay_as_written(tmp_path):
    names = ["1.0", "1.1", "1.10", "2.0"]
    assert sorted(counts(from_file(tmp_path / "a.csv", as_csv(TEXTS, names * 50)))) == names


def test_composed_and_decomposed_labels_are_one():
    decomposed = normalize("NFD", "café")
    labels = [decomposed, "tea", "café", "tea"] * 50
    assert counts(train(TEXTS, labels)) == {"café": 100, "tea": 100}
    assert TextClassifier().fit(TEXTS, labels).predict(["card"])[0] in ("café", decomposed)


@pytest.mark.parametrize("twin", ["ｃａｒｄ lost", "card lost.", "card_lost", "'card lost'"])
def test_labels_that_look_alike_get_a_warning(twin):
    with pytest.warns(TrainingWarning, match="kept apart"):
        assert len(train(TEXTS[:20], ["card lost", twin] * 10)) == 2


@pytest.mark.parametrize(
    "names",
    [
        ["c", "c++", "c#", "-1", "1", "1.1", "11", "A-", "A", "?", "!"],
        ["Food, drink", "Food", "Travel", "Arts, culture"],
        ["Paris, TX", "Austin, TX", "Paris, FR", "Lyon, FR"],
        ["[0, 5]", "[5, 10]", "[10, 20]", "[20, 50]", "[50, 99]"],
        ["billing/fee", "billing/refund", "billing", "N/A"],
    ],
)
def test_honest_labels_train_with_no_warning(names):
    assert counts(train(TEXTS[: 4 * len(names)], names * 4)).keys() == set(names)


@pytest.mark.parametrize(
    "cells", [["4", "27", "4,27", "3,4", "3"], ["a|b", "b|c", "c|a"], ["a; b", "b; a", "a"]]
)
def test_cells_that_list_labels_are_refused_unless_each_is_said_to_be_one(cells):
    texts, labels = TEXTS[: 4 * len(cells)], cells * 4
    with pytest.raises(InvalidInput, match=r"read\.label_separator"):
        train(texts, labels)
    assert len(train(texts, labels, params={"multi_label": False})) == len(cells)


def test_lists_of_numbers_in_cells_need_the_separator():
    cells = ["[4]", "[27]", "[4, 27]", "[3, 4]", "[3]"] * 4
    with pytest.raises(InvalidInput, match=r"label_separator to ','"):
        train(TEXTS[:20], cells)
    model = train(TEXTS[:20], cells, read={"label_separator": ","})
    assert counts(model) == {"4": 12, "27": 8, "3": 8}


def test_one_cell_that_may_be_a_list_gets_a_warning():
    with pytest.warns(TrainingWarning, match=r"'a\|b'.*label_separator to '\|'"):
        assert best(train(TEXTS, ["a|b", "c", "d", "e"] * 50), ["card"]) == ["a|b"]
