"""Typos, unfinished words, phrases, rare words and relevance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordkiln
from tests.search.samples import ids, zipf_texts
from wordkiln.search.kernels.spelling import near_strings, sketch_strings
from wordkiln.text.tables import StringTable

TEXTS = [
    "Background tasks",
    "Go back to the start of the tutorial",
    "Backups run every night",
    "York is new to me, and new is good in York",
    "We flew over the long river into New York at dawn, tired and hungry",
    "Refunds take five days",
    "A quick brown fox",
    "银行的卡丢了",
    "我的中国银行卡找不到了，请问应该怎么办",
    "L'hôtel est complet",
]


@pytest.fixture(scope="module", params=["learn", None], ids=["hybrid", "bm25"])
def small(request):
    return wordkiln.train(TEXTS, "index", params={"vectors": request.param, "threads": 1})


def edits(first, second):
    """Return the optimal string alignment distance, by its recursive definition."""
    if not (first and second):
        return len(first + second)
    ways = [edits(first[1:], second) + 1, edits(first, second[1:]) + 1]
    ways.append(edits(first[1:], second[1:]) + (first[0] != second[0]))
    if len(first) > 1 and first[:2] == second[1::-1]:
        ways.append(edits(first[2:], second[2:]) + 1)
    return min(ways)


WORDS = st.text("abyé电", min_size=1, max_size=5)


@given(st.lists(WORDS, min_size=1, max_size=6, unique=True), WORDS, st.integers(0, 2))
def test_near_strings_are_those_within_the_edits_and_the_completions(strings, word, most):
    text, bounds, _ = StringTable.of(strings).parts
    table = text, bounds, 1, sketch_strings(text, bounds, 1)
    found = near_strings(*table, np.frombuffer(bytearray(word, "utf-8"), np.uint8), most, True)
    costs = [0 if other.startswith(word) else edits(word, other) for other in strings]
    expected = {at: cost for at, cost in enumerate(costs) if cost <= most}
    assert (
        dict(zip(*found, strict=True)) | {strings.index(word): 0 for _ in {word} & {*strings}}
        == expected
    )


@pytest.mark.parametrize("typed", ["refnuds", "refnds", "reffunds", "rewunds", "refun"])
def test_a_word_that_the_index_lacks_finds_its_near_spelling_unless_typos_are_off(small, typed):
    [hit], [exact] = small.search(typed), small.search("refunds")
    assert (hit.id, hit.matched) == ("5", ["refunds"])
    assert 0 < hit.relevance < exact.relevance
    assert small.search(typed, typos=False) == []


def test_a_known_or_a_short_word_is_not_corrected(small):
    assert ids(small.search("back")) == ["1"]
    assert small.search("box") == []


def test_with_prefix_the_last_word_is_completed_below_its_exact_matches(small):
    assert sorted(ids(small.search("ba", prefix=True))) == ["0", "1", "2"]
    assert ids(small.search("back", prefix=True))[0] == "1"
    assert small.search("night ba", prefix=True)[0].matched == ["backups", "night"]
    assert ids(small.search("hote", prefix=True, typos=False)) == ["9"]
    assert small.search_batch(["ba ", "ba fox"], prefix=True)[0] == []


@pytest.mark.parametrize(
    ("query", "first"), [('"new york"', "4"), ("“New York” good", "4"), ('"银行卡"丢了', "8")]
)
def test_documents_that_have_a_quoted_phrase_come_first(small, query, first):
    hits = small.search(query)
    assert ids(hits)[0] == first
    assert hits[0].score > hits[1].score
    assert small.search(query, 1) == hits[:1]


@pytest.mark.parametrize("query", ['fox "brown', '"fox quick"', 'fox ""', "+fox AND (", '"?" fox'])
def test_stray_syntax_and_absent_phrases_leave_a_search_by_words(small, query):
    assert small.search(query)[0].id == "6"


@pytest.mark.parametrize("mode", ["bm25", "hybrid"])
def test_exactly_the_documents_with_a_phrase_lead_and_show_it(index, records, mode):
    for phrase in ("w0 w1 w2", "w40 w3", "w399 w0"):
        having = {r["id"] for r in records if f" {phrase} " in f" {r['text']} " and r["shelf"] < 50}
        hits = index.search(f'"{phrase}" w7', 100, mode=mode, filter={"shelf": {"lt": 50}})
        leading = hits[: len(having)]
        assert having
        assert {*ids(leading)} == having
        assert all(phrase in hit.text for hit in leading)
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_documents_with_the_rare_word_are_never_buried():
    texts = zipf_texts(5000, 5)
    for row, filler in zip((7, 2500, 4999), zipf_texts(3, 6, longest=300), strict=True):
        texts[row] = f"{filler} quokka"
    index = wordkiln.train(texts, "index", text={"tokenizer": "whitespace"}, params={"dim": 24})
    for query in ("quokka", "quokka w30 w31 w32"):
        assert {*ids(index.search(query, 3))} == {"7", "2500", "4999"}


def test_hits_that_match_nothing_and_are_near_nothing_are_left_out(small):
    assert ids(small.search("fox")) == ["6"]


@pytest.mark.filterwarnings("ignore:2 of the documents are empty")
def test_relevance_tells_answered_queries_from_those_of_another_collection(task):
    (index, own, _), (_, others, _) = task("xquad-en"), task("cranfield")
    answered, unanswered = (
        np.array(
            [hits[0].relevance if hits else 0 for hits in index.search_batch([*each.values()], 1)]
        )
        for each in (own, others)
    )
    assert 0 <= unanswered.min() <= answered.max() <= 1
    assert (answered[:, None] > unanswered).mean() > 0.95
    for hits in index.search_batch([*own.values()][:50], min_relevance=0.5):
        assert all(hit.relevance >= 0.5 for hit in hits)
    assert (
        sum(map(bool, index.search_batch([*others.values()], 1, min_relevance=0.5)))
        == (unanswered >= 0.5).sum()
    )


def test_documents_that_have_a_chinese_word_whole_come_before_those_with_a_part():
    texts = ["洗发", "发水", f"{'今天天气很好，' * 30}买了洗发水", "明天下雨"]
    assert wordkiln.train(texts, "index").search("洗发水")[0].id == "2"
