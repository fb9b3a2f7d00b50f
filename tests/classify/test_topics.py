"""Finding topics, and changing them afterwards."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import wordkiln
from tests.classify.tickets import CUES, best, tickets
from wordkiln.errors import InvalidInput

TEXTS, LABELS = tickets(400)
PROBES = {label: " ".join(words) for label, words in CUES.items()}


@pytest.fixture(scope="module")
def found():
    return wordkiln.train([*TEXTS, "zebra", "???"], "topics")


def names(model):
    return dict(zip(PROBES, best(model, [*PROBES.values()]), strict=True))


def test_topics_are_found_counted_and_described_with_no_setting(found):
    assert found.info()["kind"] == "classifier"
    assert adjusted_mutual_info_score(LABELS, best(found, TEXTS)) > 0.95
    by_name = {label.label: label for label in found.labels()}
    assert len(by_name) == 4
    for label, name in names(found).items():
        topic = by_name[name]
        assert {*name.split()} < {*topic.keywords[:4]} == {*CUES[label]}
        assert topic.count == pytest.approx(100, abs=5)
        assert {LABELS[TEXTS.index(example)] for example in topic.examples} == {label}


def test_texts_that_fit_no_topic_are_left_out_and_counted(found):
    unfit = found.info()["metrics"]["unfit"]
    assert 2 <= unfit == 402 - sum(label.count for label in found.labels())


def test_the_map_puts_a_topics_texts_together(found):
    points = [point for point in found.map() if point.label]
    places = np.array([point[:2] for point in points])
    gaps = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(len(points))
    labels = np.array([point.label for point in points])
    assert len(points) > 390
    assert 0 <= places.min() < places.max() <= 1
    assert np.mean(labels[gaps.argmin(axis=1)] == labels) > 0.95


@pytest.mark.parametrize("count", [2, 7, 30])
def test_a_given_number_of_topics_is_kept(count):
    assert len(wordkiln.train(TEXTS, "topics", params={"topics": count}).labels()) == count


def test_the_result_is_the_same_on_any_number_of_threads():
    one, two = (wordkiln.train(TEXTS, "topics", params={"threads": n}) for n in (1, 2))
    assert one.labels() == two.labels()


def test_chinese_topics_are_named_by_words():
    subjects = ["酒店 房间 早餐 前台", "手机 电池 屏幕 充电", "苹果 水果 新鲜 包装"]
    random = np.random.default_rng(0)
    texts = [
        "的".join(random.choice(subjects[row % 3].split(), 3)) + f"都还可以{row}"
        for row in range(150)
    ]
    found = [{*label.label.split()} for label in wordkiln.train(texts, "topics").labels()]
    assert [sum(name < {*own.split()} for name in found) for own in subjects] == [1, 1, 1]


@pytest.mark.parametrize("texts", [["one text"], ["the same"] * 50, ["!", "?", "."]])
def test_texts_with_no_topics_are_refused(texts):
    with pytest.raises(InvalidInput, match="topic"):
        wordkiln.train(texts, "topics")


def test_rename_renames_and_merges_with_no_files(found):
    old = names(found)
    rename = {old["card"]: "Money", old["refund"]: "Money", old["login"]: "Access"}
    model = wordkiln.train(algorithm="topics", base=found, params={"rename": rename})
    assert names(model) == old | {"card": "Money", "refund": "Money", "login": "Access"}
    assert {point.label for point in model.map()} - {None} == {"Money", "Access", old["travel"]}

    again = wordkiln.train(tickets(300, seed=1)[0], "topics", base=model, params={"topics": 4})
    assert names(again) == names(model)
    assert sum(label.count for label in again.labels()) > 650


def test_renaming_a_label_that_is_not_there_is_refused(found):
    with pytest.raises(InvalidInput, match="has no label 'cards'"):
        wordkiln.train(algorithm="topics", base=found, params={"rename": {"cards": "x"}})


def test_more_text_keeps_the_old_names_and_adds_a_new_topic(found):
    more = [
        f"{a} {b} please {n}"
        for a in ("printer", "toner")
        for b in ("jam", "paper")
        for n in range(25)
    ]
    model = wordkiln.train(more, "topics", base=found)
    assert names(model) == names(found)
    assert len({*best(model, more)} - {*names(found).values()}) >= 1


@pytest.mark.parametrize("algorithm", ["classifier", "topics"])
def test_a_few_labelled_rows_outrank_a_discovered_topic(found, algorithm):
    texts, _ = tickets(5, ["refund"], seed=2)
    read = {"read": {"label_field": "label"}} if algorithm == "topics" else {}
    model = wordkiln.train(texts, algorithm, labels=["billing"] * 5, base=found, **read)
    unseen, _ = tickets(50, ["refund"], seed=3)
    assert Counter(best(model, unseen))["billing"] >= 48
    assert names(model) == names(found) | {"refund": "billing"}


def test_a_version_without_text_quotes_none(tmp_path):
    model = wordkiln.train(TEXTS, "topics", params={"store_text": False})
    model.save(tmp_path / "saved")
    stored = b"".join(
        path.read_bytes() for path in (tmp_path / "saved").rglob("*") if path.is_file()
    )
    assert not any(text.encode() in stored for text in TEXTS)
    assert wordkiln.load(tmp_path / "saved").labels() == model.labels()
