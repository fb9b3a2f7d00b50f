"""What a classifier learns, from which inputs, and what it refuses."""

import json
import pickle

import numpy as np
import pytest

import wordkiln
from tests.classify.tickets import CUES, as_csv, best, tickets
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput, TooLarge, TrainingWarning
from wordkiln.model import Model


def train(texts, labels, **job):
    return wordkiln.train(texts, "classifier", labels=labels, **job)


def accuracy(model, texts, labels):
    return np.mean(np.array(best(model, texts)) == labels)


def same_arrays(one, other):
    ours, theirs = one._version.arrays, other._version.arrays
    return ours.keys() == theirs.keys() and all(
        ours[name].tobytes() == theirs[name].tobytes() for name in ours
    )


def test_it_labels_new_texts_and_misspelled_words(intents):
    assert (intents.kind, accuracy(intents, *tickets(200, seed=1))) == ("classifier", 1)
    assert best(intents, ["Passwrd!", "reimbursement", "flights"]) == ["login", "refund", "travel"]


def test_k_and_threshold_choose_among_probabilities_that_add_up_to_one(intents):
    [every] = intents.classify(["card refund"], 100)
    chances = [probability for _, probability in every]
    assert (len(every), sum(chances)) == (4, pytest.approx(1))
    assert chances == sorted(chances, reverse=True)
    assert intents.classify(["card refund"], 4, threshold=chances[1]) == [every[:2]]
    [unsure] = intents.classify(["card refund"], threshold=0.99)
    assert (unsure, type(unsure)) == ([], list)


@pytest.mark.parametrize("text", ["", "  ", "zzz qqq", "北京", "?!", "\x1e\x1f"])
def test_a_text_with_no_known_feature_says_so(intents, text):
    before, found, after = intents.classify(["card", text, "refund"], explain=True)
    assert isinstance(found, wordkiln.NothingKnown)
    assert (before[0].label, found, after[0].label) == ("card", [], "refund")


def test_one_known_word_among_many_unknown_ones_is_less_sure(intents):
    [[alone], [buried]] = intents.classify(
        ["chip", "chip " + " ".join(f"z{n}q" for n in range(80))]
    )
    assert alone.probability > 0.95 > 0.7 > buried.probability


def test_explain_names_each_labels_own_words(intents):
    [found] = intents.classify(["Please help: my PASSWORD abroad"], 2, explain=True)
    assert {each.label: each.words[0].word for each in found} == {
        "login": "password",
        "travel": "abroad",
    }


@pytest.mark.parametrize("with_vectors", [False, True])
def test_the_words_weights_add_up_to_the_score(with_vectors, synonyms):
    params = {"vectors": synonyms if with_vectors else None, "word_ngrams": 3}
    model = train(*tickets(80), params=params, text={"stem": "english"})
    scorer, text = model._kind.scorer, "my cards, my card: refunded money abroad"
    scores = scorer.scores([text, ""])
    words, weights = scorer.word_weights(text, [2, 0])
    assert "refunded" in words
    np.testing.assert_allclose(weights.sum(0), (scores[0][0] - scores[0][1])[[2, 0]], atol=1e-5)


def test_chinese_is_learned_by_characters_and_explained_by_words():
    sport = ["足球比赛今晚开始", "篮球比赛很精彩", "足球教练辞职", "球队赢得比赛"]
    money = ["股票市场下跌", "银行提高利率", "股票价格上涨", "基金市场回暖"]
    model = train(sport + money, ["体育"] * 4 + ["财经"] * 4)
    [[one], [other]] = model.classify(["明天有足球", "他买了股票"], explain=True)
    assert [(p.label, p.words[0].word) for p in (one, other)] == [
        ("体育", "足球"),
        ("财经", "股票"),
    ]


def test_several_labels_each_have_their_own_probability():
    first, second = tickets(400), tickets(400, ("login", "travel", "card"), seed=1)
    texts = [f"{a} {b}" for a, b in zip(first[0], second[0], strict=True)] + first[0]
    labels = [*zip(first[1], second[1], strict=True), *zip(first[1])]
    model = train(texts, labels)
    found = model.classify(["my refund money was abroad currency", "card chip"], 4, threshold=0.5)
    assert [{label for label, _ in each} for each in found] == [{"refund", "travel"}, {"card"}]
    assert model.info()["spec"]["params"]["multi_label"] is True
    assert model.info()["metrics"]["f1"] > 0.95
    with pytest.raises(InvalidInput, match=r"row 1 has 2 labels, and params\.multi_label is false"):
        train(texts, labels, params={"multi_label": False})


def test_hundreds_of_labels_give_the_same_version_on_any_number_of_threads():
    labels = [f"L{row % 300}" for row in range(900)]
    texts = [f"item k{row % 300}x number {row % 7}" for row in range(900)]
    one, three = (train(texts, labels, params={"threads": n, "validation": 0.2}) for n in (1, 3))
    assert same_arrays(one, three)
    assert accuracy(one, [f"k{n}x" for n in range(300)], labels[:300]) == 1
    [ranked] = one.classify(["k7x"], 300)
    assert ranked[:5] == one.classify(["k7x"], 5)[0]


def test_token_lists_keep_their_items_whole():
    baskets = [["whole milk", "SKU-1"], ["whole milk"], ["Whole", "milk"], ["Whole", "SKU-2"]]
    model = train(baskets, ["a", "a", "b", "b"])
    [[one], [other]] = model.classify([["whole milk"], ["Whole"]], explain=True)
    assert [(p.label, p.words[0].word) for p in (one, other)] == [
        ("a", "whole milk"),
        ("b", "Whole"),
    ]


def test_a_rare_class_is_still_found():
    common, rare = tickets(1000, ("card",)), tickets(8, ("refund",))
    model = train(common[0] + rare[0], common[1] + rare[1])
    assert accuracy(model, *tickets(100, ("card", "refund"), seed=1)) > 0.9


def test_limits_on_features_leave_rare_words_their_spelling():
    texts, labels = tickets(400)
    model = train(texts, labels, params={"max_features": 25})
    assert (len(model), len(list(model)), len(model._version.arrays["char_idf"])) == (4, 25, 25)
    words_only = train(texts, labels, params={"word_ngrams": 1, "max_n": 0})
    assert best(words_only, ["flight", "flights"]) == ["travel", None]


def test_vectors_carry_labels_to_words_that_no_row_has(synonyms, tmp_path):
    texts = [f"{words[at]} please" for words in CUES.values() for at in (0, 1)]
    labels, unseen = np.repeat(list(CUES), 2), [words[3] for words in CUES.values()]
    assert best(train(texts, labels), unseen) != list(CUES)
    train(texts, labels, params={"vectors": synonyms}).save(tmp_path / "saved")
    model = wordkiln.load(tmp_path / "saved")
    assert best(model, unseen) == list(CUES)
    assert model.classify(["please holiday"], explain=True)[0][0].words[0].word == "holiday"
    assert best(pickle.loads(pickle.dumps(model)), unseen) == list(CUES)
    later = train(["plastic again"], ["card"], base=model)
    assert best(later, unseen) == list(CUES)
    without = train(["plastic again"], ["card"], base=model, params={"vectors": None})
    assert "dense_weights" not in without._version.arrays


def test_a_base_gains_a_label_and_forgets_none():
    old = train(*tickets(300, ("card", "refund", "login")), text={"stem": "english"})
    new = train(*tickets(40, ("travel",)), base=old)
    assert accuracy(new, *tickets(200, seed=1)) > 0.98
    assert new.info()["spec"]["text"] == old.info()["spec"]["text"]
    assert (new.info()["metrics"]["base_documents"], len(old.labels())) == (300, 3)


def test_a_text_given_again_to_a_base_takes_its_new_label():
    texts, labels = tickets(40)
    old = train([*texts, "zebra crossing"], [*labels, "card"])
    new = train(["zebra crossing"], ["travel"], base=old)
    assert best(old, ["zebra"]) + best(new, ["zebra"]) == ["card", "travel"]
    assert sum(label.count for label in new.labels()) == 41


def test_without_store_text_no_row_is_kept_and_no_base_is_possible():
    model = train(*tickets(100, noise=0.3), params={"store_text": False})
    doubted = model.info()["metrics"]["validation"]["mislabelled"]
    assert "row_text" not in model._version.arrays
    assert {"text" in row for row in doubted} == {False}
    with pytest.raises(InvalidInput, match="store_text off"):
        train(*tickets(8), base=model)


def test_every_source_of_labels_gives_the_same_classifier(tmp_path):
    texts, labels = tickets(40)
    rows = sorted(zip(labels, texts, strict=True))
    labels, texts = map(list, zip(*rows, strict=True))
    files = {
        "a.csv": as_csv(texts, labels),
        "a.jsonl": "\n".join(json.dumps({"text": t, "label": [name]}) for name, t in rows),
        "a.txt": "\n".join(f"__label__{name} {text}" for name, text in rows),
    }
    for name in CUES:
        (tmp_path / "sorted" / name).mkdir(parents=True)
        files[f"sorted/{name}/all.txt"] = "\n".join(text for own, text in rows if own == name)
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    expected = train(texts, labels).probabilities(texts)
    for name in ("a.csv", "a.jsonl", "a.txt", "sorted"):
        model = wordkiln.train(algorithm="classifier", files=[tmp_path / name])
        np.testing.assert_array_equal(model.probabilities(texts), expected)


def test_labels_are_kept_as_written_and_near_twins_get_a_warning():
    names = ["Card Lost", "card lost ", "=1+1", "退款"]
    with pytest.warns(
        TrainingWarning, match="only by case or spaces.*'Card Lost' and 'card lost '"
    ):
        model = train(tickets(40)[0], names * 10)
    assert {label.label for label in model.labels()} == set(names)


def test_rows_with_no_label_or_no_text_are_counted(build_model):
    texts, labels = tickets(40)
    monitor, rows = Monitor(), as_csv([*texts, "x", "y", ""], [*labels, "", " ", "card"])
    version = build_model(rows, "classifier", files=["t.csv"], monitor=monitor)
    assert monitor.warnings == [
        "1 of 43 rows have no text, and were left out. The first is t.csv, row 44.",
        "2 of 43 rows have no label, and were left out. The first is t.csv, row 42.",
    ]
    assert sum(label.count for label in Model(version).labels()) == 40


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "text,label\na,x\nb,x\n", "Every row has the label 'x'"),
        ("t.csv", "text,category\na,x\nb,y\n", r"read\.label_field"),
        ("t.jsonl", '{"text": "a", "kind": "x"}', r"read\.label_field"),
        ("t.txt", "a b\nc d\n", "__label__NAME"),
        ("t.csv", "text,label\n,x\n,y\n", "any text"),
    ],
)
def test_rows_that_cannot_teach_are_refused_with_the_cause(build_model, name, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        build_model(content, "classifier", files=[name])


def test_texts_without_labels_are_refused():
    with pytest.raises(InvalidInput, match="needs labels="):
        train(["a", "b"], None)


def test_ids_given_as_labels_are_refused():
    with pytest.raises(TooLarge, match="20,001 labels"):
        train(["a"] * 20_001, range(20_001))


def test_two_rows_make_a_classifier_with_a_warning_and_no_report():
    with pytest.warns(TrainingWarning, match="No rows could be held out"):
        model = train(["good", "bad"], ["+", "-"])
    assert best(model, ["good", "bad"]) == ["+", "-"]
    assert model.labels()[0] == ("+", 1, None, None, None, ["good"], ["good"])


def test_a_job_that_is_told_to_stop_does(build_model):
    class Cancelling(Monitor):
        def report(self, progress, snapshot=None):
            if progress.stage == "training":
                raise InterruptedError

    with pytest.raises(InterruptedError):
        build_model(as_csv(*tickets(400)), "classifier", files=["t.csv"], monitor=Cancelling())
