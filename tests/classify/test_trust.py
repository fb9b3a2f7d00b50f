"""Suggesting rows, doubting off-topic texts, and checking the labels."""

import numpy as np
import pytest

import wordkiln
from tests.classify.tickets import CUES, as_csv, tickets
from wordkiln.errors import TrainingWarning


def test_suggestions_with_no_labels_cover_rare_subjects_too():
    texts = tickets(200, ["card"])[0] + tickets(60, ["refund", "login", "travel"])[0]
    chosen = wordkiln.train(texts, "topics").suggest(texts, 10)
    words = {word for index, _ in chosen for word in texts[index].split()}
    assert all(words & {*cues} for cues in CUES.values())
    scores = [score for _, score in chosen]
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) == pytest.approx(1)


def test_a_classifier_suggests_what_it_is_unsure_of_and_never_its_own_rows(intents):
    own, easy = tickets(400)[0], tickets(200, seed=5)[0]
    hard = ["card refund", "password flight", "holiday money", "chip username"]
    texts = [*own, *easy, *hard, *hard, "", " "]
    assert {texts[index] for index, _ in intents.suggest(texts, 6)} > {*hard}
    assert sorted(index for index, _ in intents.suggest([*own[:9], "", *hard, *hard], 99)) == [
        10,
        11,
        12,
        13,
    ]
    assert intents.suggest([], 3) == []


def test_word_vectors_suggest_one_text_of_each_subject(synonyms):
    texts, labels = tickets(200)
    assert sorted(labels[index] for index, _ in synonyms.suggest(texts, 4)) == sorted(CUES)


def test_a_text_unlike_all_rows_gets_a_low_probability(intents):
    strange = ["my printer is not working", "why was the chipmunk eating seventeen acorns"]
    assert intents.probabilities(strange).max() < 0.5
    usual = intents.probabilities(tickets(200, seed=1)[0])
    assert usual.max(axis=1).mean() > 0.95
    np.testing.assert_allclose(usual.sum(axis=1), 1, atol=1e-5)


def test_every_row_is_checked_and_all_suspects_can_be_listed():
    texts, labels = tickets(12_000)
    planted = range(0, len(texts), 20)
    for row in planted:
        labels[row] = "login"
    model = wordkiln.train(texts, "classifier", labels=labels)
    pages = [model.mislabelled(offset=at, limit=250) for at in range(0, 1000, 250)]
    listed = [row.row - 1 for page in pages for row in page.data]
    assert len({*listed}) == len(listed) == pages[0].total
    assert len({*listed[:600]} & {*planted}) > 590
    report = model.info()["metrics"]["validation"]
    assert (len(report["mislabelled"]), report["mislabelled_total"]) == (500, len(listed))


def test_a_suspect_has_its_id_and_its_row_in_a_spreadsheet_through_updates(tmp_path):
    texts, labels = tickets(80)
    labels[40] = "travel"
    rows = [
        f'T-{n},"{text}\nthanks",{label}'
        for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    rows.insert(10, "")
    (tmp_path / "in.csv").write_text("\n".join(["Export of May", "id,text,label", *rows]))
    (tmp_path / "more.csv").write_text(as_csv(*tickets(8, seed=1)))
    with pytest.warns(TrainingWarning, match="as a title"):
        model = wordkiln.train(files=tmp_path / "in.csv", algorithm="classifier")
    later = wordkiln.train(files=tmp_path / "more.csv", algorithm="classifier", base=model)
    for each in (model, later):
        assert each.mislabelled().data[0][:5] == ("in.csv", 44, "T-40", ["travel"], "card")


def test_hard_rows_that_come_later_do_not_lower_the_reported_accuracy(intents):
    texts, labels = tickets(200, seed=1, noise=0.7)
    before = intents.info()["metrics"]["accuracy"]
    after = wordkiln.train(texts, "classifier", labels=labels, base=intents).info()["metrics"]
    assert after["accuracy"] >= before - 0.03
    assert after["validation"]["all_rows"]["accuracy"] < before - 0.1


def test_a_multi_label_reports_thresholds_are_those_of_classify(tmp_path):
    def rows(seed):
        (first, a), (second, b) = (
            tickets(300, seed=seed, noise=0.2),
            tickets(300, [*CUES][1:], seed),
        )
        return [*map(" ".join, zip(first, second, strict=True))], [
            {*own} for own in zip(a, b, strict=True)
        ]

    texts, labels = rows(0)
    model = wordkiln.train(texts, "classifier", labels=[*map(sorted, labels)])
    texts, labels = rows(1)
    for line in model.info()["metrics"]["validation"]["thresholds"][:15:2]:
        answers = model.classify(texts, threshold=line["threshold"])
        right = [
            {p.label for p in own} == true for own, true in zip(answers, labels, strict=True) if own
        ]
        assert np.mean(right) == pytest.approx(line["accuracy"], abs=0.12)
