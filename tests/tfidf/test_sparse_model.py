import json
import math

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances

from tests.readers.uploads import fitted, small_blocks
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.tfidf.spec import TfidfParams
from wordkiln.tfidf.weights import SparseModel
from wordkiln.training.corpus import pruning, reading

PATTERN = {"tokenizer": "pattern"}
FOUR = [
    "This is the first document.",
    "This is the second second document.",
    "And the third one.",
    "Is this the first document?",
]


def terms(content, **settings):
    return fitted(content, **settings).vocabulary.words()


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("猫 吃 米饭", {}, "吃,猫,米饭"),
        ("7 8\n8 9", {}, "7,8,9"),
        ("猫 吃 米饭", {"text": PATTERN}, "米饭"),
        ("don't run", {"text": {"stop_words": ["don't"]}}, "run"),
        ("aa bb\naa cc\naa bb", {"max_df": 1}, "cc"),
        ("aa bb\naa cc\naa bb", {"max_df": {"count": 1}}, "cc"),
        ("aa bb\naa cc\naa bb", {"max_df": 1.0}, "aa,bb,cc"),
        ("aa bb\naa cc\naa bb", {"max_df": {"ratio": 1}}, "aa,bb,cc"),
        ("dd cc bb aa dd", {"max_features": 2}, "aa,dd"),
        (
            "Bi-grams are cool!",
            {"text": PATTERN, "ngram_range": [1, 2]},
            "are,are cool,bi,bi grams,cool,grams,grams are",
        ),
        ("red oak table\n" * 20, {"text": {"phrases": {}}}, "red_oak,table"),
    ],
)
def test_the_terms_are_those_that_the_settings_call_for(content, settings, expected):
    assert terms(content, **settings) == expected.split(",")


def test_word_order_counts_only_with_bigrams():
    unigrams = fitted("\n".join(FOUR), text=PATTERN).dense(FOUR)
    assert unigrams.shape == (4, 9)
    assert np.count_nonzero(unigrams) == 19
    assert np.array_equal(unigrams[0], unigrams[3])
    bigrams = fitted("\n".join(FOUR), text=PATTERN, ngram_range=[1, 2]).dense(FOUR)
    assert not np.array_equal(bigrams[0], bigrams[3])


def test_a_single_word_is_one_hot_and_an_unknown_one_is_empty():
    assert fitted("a b c").dense(["B", "z", ""], "binary").tolist() == [[0, 1, 0], [0] * 3, [0] * 3]


@pytest.mark.parametrize(
    ("saved", "read"),
    [
        ("\ufeff\r\ncafe\u0301 猫\r\n \r\n\r\n猫 米饭\r\n".encode(), {}),
        ("café 猫\n猫 米饭".encode("gbk"), {"encoding": "gbk"}),
        ("café 猫\n猫 米饭".encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
@pytest.mark.parametrize("analyzer", ["word", "char"])
def test_how_a_file_was_saved_does_not_change_the_model(saved, read, analyzer):
    clean = fitted("café 猫\n猫 米饭\n", analyzer=analyzer)
    model = fitted(saved, read=read, analyzer=analyzer)
    assert model.vocabulary.words() == clean.vocabulary.words()
    assert np.array_equal(model.dense(["café 猫"]), clean.dense(["café 猫"]))


@pytest.mark.parametrize(
    ("content", "settings", "named", "unnamed"),
    [
        ("aa\nbb", {"min_df": 2}, "min_df", "max_df"),
        ("aa\naa", {"max_df": 0.5}, "max_df", "min_df"),
        ("aa\naa", {"max_df": 1}, '"ratio": 1', "min_df"),
        ("the of", {"text": {"stop_words": "english"}}, "stop_words", "min_df"),
        ("a b", {"text": PATTERN}, "token_pattern", "stop_words"),
        ("aa\nbb", {"ngram_range": [2, 2]}, "ngram_range", "min_df"),
        ("\n \n", {"ngram_range": [2, 2]}, "empty", "ngram_range"),
    ],
)
def test_when_no_term_is_left_the_error_names_the_filter(content, settings, named, unnamed):
    with pytest.raises(InvalidInput, match=named) as caught:
        fitted(content, **settings)
    assert unnamed not in caught.value.message


def test_bm25_weights_follow_the_formula_and_rank_by_their_sum():
    model = fitted("cat cat dog\ndog\nbird dog", k1=1.5, b=0.5)
    text = "cat cat dog unknown"
    damping = 1.5 * (0.5 + 0.5 * 4 / 2)
    cat = math.log(1 + 2.5 / 1.5) * 2 * 2.5 / (2 + damping)
    dog = math.log(1 + 0.5 / 3.5) * 2.5 / (1 + damping)
    assert model.transform([text], "bm25")[0].values == pytest.approx([cat, dog])
    assert model.match("dog cat cat", [text, "bird", ""]) == pytest.approx([2 * cat + dog, 0, 0])


@pytest.mark.parametrize("norm", ["l2", "l1", None])
def test_texts_compare_as_their_rows_do(norm):
    model, texts = fitted("\n".join(FOUR), norm=norm), [*FOUR, "unknown"]
    rows, pairs = model.dense(texts).astype(float), [(a, b) for a in texts for b in texts]
    cosines = model.similarities(pairs)
    assert cosines == pytest.approx(cosine_similarity(rows).ravel(), abs=1e-6)
    assert max(cosines) <= 1
    distances = model.similarities(pairs, "euclidean")
    assert distances == pytest.approx(euclidean_distances(rows).ravel(), abs=1e-5)
    assert model.match(texts[0], texts, "tfidf").tolist() == cosines[: len(texts)]


def test_a_listed_term_that_never_occurs_has_a_finite_weight_and_a_warning():
    model = fitted(
        "aa", vocabulary=["aa", "Bb", "cc"], smooth_idf=False, monitor=(seen := Monitor())
    )
    assert model.dense(["cc"]).tolist() == [[0, 0, 1]]
    assert "'Bb', 'cc'" in seen.warnings[0]


@pytest.mark.parametrize(
    ("settings", "unused"),
    [
        ({"analyzer": "char", "text": {"stop_words": "english"}}, "text.stop_words"),
        ({"vocabulary": ["aa"], "min_df": 5}, "params.min_df"),
    ],
)
def test_a_setting_with_no_effect_is_warned_of(settings, unused):
    fitted("aa", monitor=(monitor := Monitor()), **settings)
    assert monitor.warnings[0].startswith(unused)


def test_more_terms_than_memory_holds_gives_a_warning_and_keeps_the_frequent(monkeypatch):
    monkeypatch.setattr(pruning, "counting_memory", lambda: 5000)
    text = "".join(f"often rare{number}\n" for number in range(1000))
    with small_blocks(200):
        model = fitted(text, min_df=2, monitor=(monitor := Monitor()))
    assert (model.vocabulary.words(), model.vocabulary.counts.tolist()) == (["often"], [1000])
    assert "approximate" in monitor.warnings[0]


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_RECORD_CHARS", 100)
    with small_blocks(20), pytest.raises(TooLarge, match="line of its own"):
        fitted("word " * 50)


def test_a_stored_version_answers_as_the_fitted_model_does(build_model):
    content, text = "red oak table\n" * 20 + "the oak", {"phrases": {}, "stop_words": "english"}
    version = build_model(
        content, "tfidf", text=text, params={"max_df": 1.0, "ngram_range": [1, 2]}
    )
    (row,) = SparseModel.from_version(version).transform(["The Red Oak table"])
    assert row.terms == ["red_oak", "red_oak table", "table"]
    assert row.values == pytest.approx([3**-0.5] * 3)


def test_a_ratio_stays_a_ratio_through_json_that_has_one_kind_of_number():
    stored = json.loads(TfidfParams(max_df=1.0, min_df=2).model_dump_json(), parse_int=float)
    params = TfidfParams(**stored)
    assert (params.min_df.of(10), params.max_df.of(10)) == (2, 10)


@pytest.mark.parametrize(
    "params",
    [
        {"ngram_range": [2, 1]},
        {"ngram_range": [0, 1]},
        {"min_df": 1.5},
        {"min_df": -1},
        {"min_df": True},
        {"min_df": 3, "max_df": 2},
        {"max_df": {"count": 1, "ratio": 1}},
        {"vocabulary": []},
        {"vocabulary": {}},
        {"vocabulary": [""]},
        {"vocabulary": ["a", "a"]},
        {"vocabulary": {"a": 0, "b": 2}},
    ],
)
def test_parameters_that_cannot_work_are_refused(params):
    with pytest.raises(ValidationError):
        TfidfParams(**params)
