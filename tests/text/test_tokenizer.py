import re

import pytest
import rjieba
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.harness.programs import ROOT
from wordkiln.core.specs.text import DEFAULT_PATTERN, TextSpec
from wordkiln.text import stop_words
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import as_block, as_tokens

TEXTS = st.text() | st.text("ab_7 é\u0301猫'.\n\x1e\x1f\x85\u3000")


def tokenize(text, **spec):
    return TextPipeline(TextSpec(**spec)).tokenize(text)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("猫 吃 米饭", "猫 吃 米饭"),
        ("7 8 a I", "7 8 a i"),
        ("我来到北京清华大学，学习Python3。", "我 来到 北京 清华大学 学习 python3"),
        ("Don't stop; it’s 'fine'.", "don't stop it's fine"),
        ("3.5 and 1,000.25, then 7. Next.Word", "3.5 and 1,000.25 then 7 next word"),
        ("red_oak ___ _x_ well-known km/h", "red_oak x well known km h"),
        ("Привет, мир! Γειά σου", "привет мир γειά σου"),
        ("नमस्ते दुनिया। مرحبا، بالعالم", "नमस्ते दुनिया مرحبا بالعالم"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("안녕 세계 コーヒーをください ภาษาไทยok", "안녕 세계 コーヒー をください ภาษา ไทย ok"),
        ("hy\u00adphen a\u200bb \ufeffc", "hyphen a b c"),
        ("I ❤\ufe0f it 😀 \0 \ud83d", "i it"),
        ("𠮷 𝒜b", "𠮷 𝒜b"),
        ("cafe\u0301 CAFÉ", "café café"),
        ("", ""),
    ],
)
def test_auto_finds_the_words_of_any_script(text, tokens):
    assert tokenize(text) == tokens.split()


@given(st.lists(st.text("我来到北京清华大学的是研究生命起源𠮷々〇", min_size=1)))
def test_each_run_of_chinese_is_segmented_as_jieba_does(runs):
    assert tokenize("，".join(runs)) == [word for run in runs for word in rjieba.cut(run)]


@given(TEXTS)
def test_whitespace_is_str_split(text):
    spec = {"tokenizer": "whitespace", "lowercase": False, "unicode_form": "none"}
    assert tokenize(text, **spec) == text.split()


@given(TEXTS, st.sampled_from([DEFAULT_PATTERN, r"\w+", r"\S", r"a(\w*)"]))
def test_pattern_is_findall(text, pattern):
    tokens = tokenize(text, tokenizer="pattern", token_pattern=pattern, unicode_form="none")
    assert tokens == [token for token in re.findall(pattern, text.lower()) if token]


@pytest.mark.parametrize(
    ("spec", "tokens"),
    [
        ({}, "café ｗｉｆｉ 한국"),
        ({"lowercase": False}, "Café ＷｉＦｉ 한국"),
        ({"unicode_form": "nfkc"}, "café wifi 한국"),
        ({"strip_accents": True}, "cafe wifi 한국"),
        ({"strip_accents": "ascii"}, "cafe wifi"),
    ],
)
def test_folding_follows_the_settings(spec, tokens):
    assert tokenize("Cafe\u0301 ＷｉＦｉ 한국", **spec) == tokens.split()


@pytest.mark.parametrize(
    ("listed", "text", "tokens"),
    [
        (["don't"], "don't run", "run"),
        (["Don’t"], "DON'T don’t run", "run"),
        (["e.g.", "e-mail", "c++", ","], "e.g. e-mail c++ or c mail, 1,000", "or c mail 1,000"),
        ("english", "The cat is not on a mat", "cat not mat"),
        ("chinese", "你是我的朋友，目的地", "朋友 目的地"),
    ],
)
def test_stop_words_are_dropped_however_they_are_spelled(listed, text, tokens):
    assert tokenize(text, stop_words=listed) == tokens.split()


def test_a_stored_stop_list_outlives_a_change_to_the_built_in_one(monkeypatch):
    spec = TextSpec(stop_words="english")
    arrays = TextPipeline(spec).arrays()
    monkeypatch.setitem(stop_words._BUILT_IN, "english", "cat")
    assert TextPipeline.from_arrays(spec, arrays).tokenize("the cat") == ["cat"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("C++, c# and .NET!", ["c++", "c#", "and", ".net"]),
        ("abc# c", ["abc", "c"]),
        ("学c++和云原生技术", ["学", "c++", "和", "云原生", "技术"]),
        ("云原生态", ["云原生态"]),
        ("买T恤", ["买", "t恤"]),
        ("Ice tea, nice tea, ice team", ["ice tea", "nice", "tea", "ice", "team"]),
    ],
)
def test_user_words_stay_whole_and_split_no_other_word(text, tokens):
    words = ["C++", "c#", ".net", "云原生", "云原生态", "T恤", " ice  tea"]
    assert tokenize(text, user_words=words) == tokens


@pytest.mark.parametrize(
    "spec",
    [
        {"tokenizer": "whitespace"},
        {"tokenizer": "pattern"},
        {"tokenizer": "pattern", "token_pattern": "[a-zé]+"},
    ],
)
def test_user_words_work_with_every_tokenizer(spec):
    tokens = tokenize("thé c++ or ice tea", user_words=["c++", "ice tea"], **spec)
    assert tokens == ["thé", "c++", "or", "ice tea"]


def test_one_versions_user_words_do_not_reach_another():
    text = "我爱词窑向量"
    before = tokenize(text)
    assert "词窑向量" in tokenize(text, user_words=["词窑向量"])
    assert tokenize(text) == before
    assert "词窑向量" not in before


@pytest.mark.parametrize(
    ("word", "keys"),
    [
        ("King", ["King", "king"]),
        ("New York", ["New York", "new york", "New_York", "new_york"]),
        ("Cafe\u0301", ["Cafe\u0301", "Café", "cafe"]),
        ("c#", ["c#"]),
        ("5€", ["5€"]),
        (" ", [" "]),
    ],
)
def test_a_query_word_is_tried_as_written_and_then_folded_with_no_symbol_lost(word, keys):
    assert list(TextPipeline(TextSpec(strip_accents="ascii")).spellings(word)) == keys


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ({"tokenizer": "pattern", "token_pattern": "("}, "regular expression"),
        ({"tokenizer": "pattern", "token_pattern": "(a)(b)"}, "one group"),
        ({"token_pattern": r"\w+"}, "tokenizer set to pattern"),
        ({"stop_words": "klingon"}, "english"),
        ({"phrases": {"scorer": "npmi", "threshold": 10}}, "-1 to 1"),
    ],
)
def test_settings_that_cannot_work_are_refused(spec, advice):
    with pytest.raises(ValidationError, match=advice):
        TextSpec(**spec)


def test_the_manuals_table_of_tokenizers_is_true():
    manual = ROOT.joinpath("docs/text.md").read_text("utf-8")
    rows = re.findall(r"^\|" + r" `(.+)` \|" * 5 + "$", manual, re.MULTILINE)
    assert rows
    for text, *shown in rows:
        names = ("auto", "fine", "whitespace", "pattern")
        cuts = (tokenize(text, tokenizer=name) for name in names)
        assert [" ".join(tokens) for tokens in cuts] == shown


@given(st.lists(TEXTS | st.text("aΣ’\u0301"), max_size=5), st.sampled_from([False, True, "ascii"]))
def test_a_block_is_tokenized_as_each_of_its_documents_is(texts, strip_accents):
    pipeline = TextPipeline(TextSpec(strip_accents=strip_accents))
    alone = [token for text in texts for token in (*pipeline.tokenize(text), "")]
    assert as_tokens(pipeline.stream(as_block(texts))) == alone
