"""What an index finds with its default analysis."""

import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordkiln
from tests.releases.test_old_folders import RELEASES
from tests.search.samples import ids, words_index
from wordkiln.errors import InvalidInput

FOUND = [
    *[
        ("电脑", "笔记本电脑"),
        ("银行", "中国建设银行"),
        ("手机", "手机号码"),
        ("洗发", "这款洗发水很好"),
    ],
    *[("软件", "軟件"), ("退貨", "退货"), ("茶", "绿茶"), ("배송", "배송이 늦어요")],
    *[("wifi", "ＷｉＦｉ"), ("12345", "１２３４５"), ("configuration", "conﬁguration")],
    *[("IT", "IT support"), ("WHO", "WHO guidance"), ("to do", "My to do list")],
    *[("KX4410B", "KX-4410-B"), ("ZT-900", "ZT900"), ("hifi", "Hi-Fi"), ("email", "e-mail")],
    *[("covid19", "COVID-19"), ("max_age", "cache_max_age"), ("user name", "getUserName")],
    *[("2.4.1", "v2.4.1"), ("3.11", "3.11.2"), ("1299", "1,299"), ("40", "38,40,42")],
    *[("cafe", "café"), ("izmir", "İzmir"), ("hôtel", "l'hôtel"), ("strasse", "Straße")],
    *[("كتاب", "كِتَاب"), ("فاتورة", "الفاتورة"), ("книги", "Книга"), ("🚀", "Launch day 🚀")],
    *[("websokets", "WebSockets"), ("midleware", "Middleware"), ("backgr", "Background tasks")],
]
OTHERS = ["It is what it is, and who knows it?", "Refunds take five days to do", "Age: 1.4.2, max"]


@pytest.fixture(scope="module")
def mixed():
    return wordkiln.train([*(text for _, text in FOUND), *OTHERS], "index", params={"threads": 1})


@pytest.mark.parametrize("mode", ["hybrid", "bm25"])
@pytest.mark.parametrize(("query", "text"), FOUND)
def test_a_document_is_found_and_its_own_spelling_is_marked(mixed, mode, query, text):
    hit = mixed.search(query, mode=mode)[0]
    assert hit.text == text
    assert hit.matched
    assert all(word in text.lower() for word in hit.matched)


@pytest.mark.parametrize("mode", ["hybrid", "bm25"])
@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("C++", ["C jobs", "C# jobs", "C++ jobs"]),
        ("C#", ["C jobs", "C++ jobs", "C# jobs"]),
        ("C", ["C++ jobs", "C# jobs", "C jobs"]),
        ("KX-4410-A", ["Valve KX-4410-B", "Valve KX-4410-A brass fitting"]),
        ("it@example.com", ["hr@example.com", "Please write to it@example.com today"]),
        ("under 18", ["Fares for over 18", "Fares for under 18"]),
        ("vitamin A", ["Vitamin C in a lemon", "A vitamin D pill", "Vitamin A in the carrot"]),
        ("The Who", ["Who is at the door", "The Who played last night"]),
        ("café", ["cafe menu", "café menu"]),
        ("cafe", ["café menu", "cafe menu"]),
        ("電腦", ["电脑", "電腦"]),
        ("电脑", ["電腦", "电脑"]),
        ("电脑", ["笔记本电脑", "电脑"]),
    ],
)
def test_the_closest_match_comes_first(query, texts, mode):
    if mode == "bm25" and query in ("vitamin A", "The Who"):
        query = f'"{query}"'  # BM25 knows nothing of the words' order.
    index = wordkiln.train([*texts, "Opening hours", "Lost cards"], "index", params={"threads": 1})
    assert index.search(query, mode=mode)[0].text == texts[-1]


def test_names_that_differ_by_a_symbol_are_no_duplicates():
    index = words_index(["C jobs", "C++ jobs", "C# jobs", "The C++ job"])
    assert [group.ids for group in index.duplicates().data] == [["1", "3"]]


def test_bm25_equals_bm25s_on_the_tokens_of_the_analysis(mixed):
    peer = bm25s.BM25(method="lucene")
    peer.index(mixed.tokenize([each.text for each in mixed.documents().data]), show_progress=False)
    for query in ("It is KX-4410 in a café", "笔记本電腦 who"):
        expected = peer.get_scores(mixed.tokenize([query])[0])
        hits = mixed.search(query, 100, mode="bm25", typos=False)
        assert len(hits) == np.count_nonzero(expected)
        np.testing.assert_allclose(
            [h.score for h in hits], expected[[*map(int, ids(hits))]], atol=1e-5
        )


@given(st.lists(st.text("aZé电脑 -_.+#'\"~=^<🚀1\u0301\u200d\x1f", max_size=12), max_size=4))
def test_no_text_is_a_syntax_error_or_disturbs_the_rest_of_its_batch(mixed, texts):
    assert mixed.search_batch(texts, prefix=True) == [mixed.search(t, prefix=True) for t in texts]


GERMAN = [
    "Die Rechnungen werden am Ende des Monats verschickt.",
    "Unsere Häuser stehen direkt am See und haben einen Garten.",
]
FRENCH = [
    "Les chevaux sont dans le jardin depuis ce matin.",
    "Nous avons envoyé vos factures hier.",
]
ENGLISH = ["The parcels were delivered to the wrong address.", "We are resetting your password."]


@pytest.mark.parametrize(
    ("texts", "language", "queries"),
    [
        (ENGLISH, "english", {"delivery parcel": 0}),
        (["银行卡丢了，请先到柜台挂失。"], "chinese", {"挂失": 0}),
        (GERMAN, "german", {"Rechnung": 0, "Haus": 1}),
        (
            [*ENGLISH, *GERMAN, *FRENCH, "배송이 너무 늦어요. 언제 도착하나요?"],
            ["english", "french", "german", "korean"],
            {"reset": 1, "Haus": 3, "cheval": 4, "배송": 6},
        ),
    ],
    ids=["english", "chinese", "german", "several"],
)
def test_the_language_is_told_from_the_text_and_recorded(texts, language, queries):
    index = words_index(texts)
    recorded = index.info()["spec"]["text"]["language"]
    assert (sorted(recorded) if isinstance(recorded, list) else recorded) == language
    for query, row in queries.items():
        assert index.search(query, typos=False)[0].text == texts[row]


def test_text_settings_override_the_analysis():
    assert words_index(ENGLISH, text={"language": "german"}).tokenize(["Katzen"]) == [["katz"]]
    plain = words_index(ENGLISH, text={"stem": None, "stop_words": "english"})
    assert plain.tokenize(["The cards"]) == [["cards"]]
    kept = words_index(ENGLISH, text={"user_words": ["node.js", "Über Eats"]})
    assert kept.tokenize(["Node.JS über eats"]) == [["node.js", "uber eats"]]


@pytest.mark.filterwarnings("ignore:Exact search is quicker")
def test_a_stored_index_keeps_its_analysis_until_it_is_rebuilt():
    folders = (RELEASES[1] / "data/versions").iterdir()
    [old] = (model for model in map(wordkiln.load, folders) if model.kind == "index")
    updated = wordkiln.train(
        [{"text": "The WHO on cache_max_age", "label": "x"}], "index", base=old
    )
    assert updated.search_batch(["WHO", "age"]) == [[], []]
    rebuilt = wordkiln.train(None, "index", base=updated, params={"rebuild": True})
    assert rebuilt.documents() == updated.documents()
    assert [hits[0].id for hits in rebuilt.search_batch(["WHO", "age"])] == [str(len(old))] * 2
    assert rebuilt.info()["spec"]["text"]["stop_words"] is None


def test_an_index_without_its_text_cannot_be_rebuilt():
    base = words_index(ENGLISH, params={"store_text": False})
    with pytest.raises(InvalidInput, match="stores no text"):
        wordkiln.train(None, "index", base=base, params={"rebuild": True})
