import random
import sys
from typing import get_args

import fugashi
import ipadic
import pytest
import rjieba
from icu4py.breakers import WordBreaker

import wordkiln
from tests.harness.programs import ROOT
from tests.readers.uploads import prepared, uploaded
from wordkiln.core.specs.languages import STOP_LIST_CODES, StemLanguage, StopList
from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.unsegmented_scripts import warn_of_unsegmented_script
from wordkiln.text import rules, segmenters
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import as_stream
from wordkiln.training.corpus.language import with_language

JAPANESE = "昨日は東京大学で寿司とコーヒーをいただきました"
THAI = "ภาษาไทยเป็นภาษาที่มีระดับเสียงของคำแน่นอน"


def tokenize(text, **spec):
    return TextPipeline(TextSpec(**spec)).tokenize(text)


def warnings(content, **text):
    with uploaded(content, text=text) as (job, context):
        for _ in range(2):
            warn_of_unsegmented_script(content, job, context)
        return context.monitor.warnings


@pytest.fixture
def without_extras(monkeypatch):
    monkeypatch.setattr(rules, "is_installed", lambda package: False)


def test_japanese_is_cut_as_mecab_cuts_it():
    words = [word.surface for word in fugashi.GenericTagger(ipadic.MECAB_ARGS)(JAPANESE)]
    assert {"東京大学", "コーヒー", "いただき"} < set(words)
    tokens = tokenize(f"{JAPANESE}。Python、{JAPANESE}", language="japanese")
    assert tokens == [*words, "python", *words]


@pytest.mark.parametrize("spec", [{}, {"unicode_form": "nfkc"}, {"strip_accents": True}])
@pytest.mark.parametrize("text", [THAI, "ພາສາລາວເປັນພາສາ", "ភាសាខ្មែរគឺជាភាសា", "မြန်မာဘာသာစကား"])
def test_thai_and_its_neighbours_are_cut_as_icu_cuts_them_even_among_chinese(text, spec):
    words = list(WordBreaker(text, "th"))
    assert len(words) > 1
    tokens = tokenize(f"{text}来到北京{text} {text}", **spec)
    assert tokens == [*words, "来到", "北京", *words, *words]


def language_of(files, algorithm="word2vec", **fields):
    with uploaded(files, algorithm, **fields) as (job, context):
        return with_language(job, context).text.language


@pytest.mark.parametrize("algorithm", ["word2vec", "tfidf", "index"])
def test_the_kana_tell_that_a_text_is_japanese(algorithm):
    params = {"sample": 0} if algorithm == "word2vec" else {}
    model = wordkiln.train(["この説明を読んでください"] * 20, algorithm, params=params)
    assert model.info()["spec"]["text"]["language"] == "japanese"
    [tokens] = model.tokenize(["説明"])
    assert tokens == (["说明", "=説明", "~说明"] if algorithm == "index" else ["説明"])


@pytest.mark.parametrize(
    ("files", "language"),
    [
        ({"README": "All about these files.", "a.pdf": b"%PDF-1", "b.txt": JAPANESE}, "japanese"),
        ("新型ワイヤレス充電器", "japanese"),
        ("我来到北京清华大学，喝了奈雪の茶", None),
        ("我喜欢ポケモン这个游戏", None),
        ("臺灣の美味", None),
        ("他说的确实在理。" * 20 + JAPANESE, None),
        ("Pokémon (ポケモン) is a series of games. " + "It was first sold in 1996. " * 4, None),
    ],
)
def test_stray_kana_do_not_make_a_text_japanese(files, language):
    assert language_of(files) == language


def test_a_language_that_is_given_is_kept():
    assert language_of(JAPANESE, text={"language": "chinese"}) == "chinese"


@pytest.mark.parametrize(("content", "extra"), [(JAPANESE, "japanese"), (THAI, "thai")])
def test_a_text_that_needs_a_missing_extra_is_refused(without_extras, content, extra):
    with pytest.raises(InvalidInput, match=rf"wordkiln\[{extra}\]"):
        language_of(content)
    assert language_of(content, "tfidf", params={"analyzer": "char"}) is None


def test_languages_may_be_named_in_any_case():
    assert tokenize("The running dogs", stop_words="English", stem="English") == ["run", "dog"]


def test_a_very_long_run_loses_no_character():
    assert "".join(tokenize(JAPANESE * 2000, language="japanese")) == JAPANESE * 2000


@pytest.mark.parametrize(
    ("content", "text", "advice"),
    [
        (JAPANESE, {}, "set text.language to japanese"),
        (JAPANESE, {"language": "japanese"}, "wordkiln[japanese]"),
        (THAI, {}, "wordkiln[thai]"),
        (THAI, {"tokenizer": "whitespace"}, "to auto"),
        ("我来到北京清华大学学习", {"tokenizer": "pattern"}, "to auto"),
    ],
)
def test_text_that_stays_in_clauses_is_warned_of_once(without_extras, content, text, advice):
    (warning,) = warnings(f"{content}\n" * 500, **text)
    assert advice in warning


def test_text_that_is_cut_and_a_stray_name_are_not_warned_of():
    assert not warnings(JAPANESE + THAI, language="japanese")
    assert not warnings("我 来到 北京 コーヒー を", tokenizer="whitespace")
    assert not warnings(
        "Pokémon (ポケモン) is a series of games that was first sold in Japan in 1996."
    )


def test_a_version_trained_without_the_extras_never_uses_them(without_extras, monkeypatch):
    trained = prepared(JAPANESE + THAI, text={"language": "japanese"}).pipeline
    monkeypatch.undo()
    loaded = TextPipeline.from_arrays(trained.spec, trained.arrays())
    assert THAI in loaded.tokenize(THAI)
    assert loaded.tokenize(JAPANESE) == trained.tokenize(JAPANESE)


@pytest.mark.parametrize(("text", "extra"), [(JAPANESE, "japanese"), (THAI, "thai")])
def test_a_version_that_needs_a_missing_extra_refuses_only_such_text(monkeypatch, text, extra):
    spec = TextSpec(language="japanese")
    loaded = TextPipeline.from_arrays(spec, TextPipeline(spec).arrays())
    segmenters._mecab.cache_clear()
    for module in ("fugashi", "icu4py.breakers"):
        monkeypatch.setitem(sys.modules, module, None)
    assert loaded.tokenize("Plain words") == ["plain", "words"]
    with pytest.raises(InvalidInput, match=rf"wordkiln\[{extra}\]"):
        loaded.tokenize(text)


def test_rules_of_a_later_release_are_refused():
    with pytest.raises(InvalidInput, match="Upgrade"):
        TextPipeline.from_arrays(TextSpec(), {"text_rules": as_stream(["klingon"])})


@pytest.mark.parametrize("text", ["ガラス", "カラス", "ไม้", "ไม่", "น้ำ", "हिन्दी", "தமிழ்", "a≠b"])
def test_marks_that_are_not_accents_are_not_stripped(text):
    assert tokenize(text, strip_accents=True, tokenizer="whitespace") == [text]


def test_accents_and_vowel_points_are_stripped():
    tokens = tokenize("Việt ёж ΐ שָׁלוֹם كَتَبَ", strip_accents=True)
    assert tokens == ["viet", "еж", "ι", "שלום", "كتب"]


def test_every_named_stop_list_has_words():
    assert set(STOP_LIST_CODES) < set(get_args(StopList))
    for name in get_args(StopList):
        assert len(TextPipeline(TextSpec(stop_words=name)).stop_words) > 30


@pytest.mark.parametrize(
    ("spec", "text", "tokens"),
    [
        ({"stop_words": "german", "stem": "german"}, "Die Häuser und der Fluss", "haus fluss"),
        ({"stop_words": "french", "stem": "french"}, "Celle-ci est l'orange", "orang"),
        ({"stop_words": "hindi"}, "भारत का इतिहास", "भारत इतिहास"),
        ({"stop_words": "thai"}, "แมวและหมาที่ลงทุน", "แมว หมา ลงทุน"),
        ({"stop_words": "japanese", "language": "japanese"}, "猫に関する本", "猫 本"),
        ({"stop_words": "english+chinese"}, "the cat 和 狗", "cat 狗"),
    ],
)
def test_named_stop_lists_drop_grammar_and_cut_no_other_word(spec, text, tokens):
    assert tokenize(text, **spec) == tokens.split()


def test_fine_keeps_symbols_and_cuts_chinese_and_japanese_into_characters():
    text = "Don't pay $3.50, red_oak! 北京のC++ 😀\u200d_"
    tokens = "don't pay $ 3.50 , red_oak ! 北 京 の c++ 😀 _"
    assert tokenize(text, tokenizer="fine", user_words=["c++"]) == tokens.split()


def test_the_manual_names_every_language():
    manual = ROOT.joinpath("docs/text.md").read_text("utf-8")
    assert all(f"`{name}`" in manual for name in get_args(StopList) + get_args(StemLanguage))


def test_chinese_of_great_length_with_no_gap_is_cut_as_the_segmenter_cuts_it_whole():
    clauses = [
        "我来到北京清华大学",
        "他说的确实在理",
        "结婚的和尚未结婚的",
        "小明硕士毕业于中国科学院",
    ]
    text = "".join(random.Random(0).choices(clauses, k=20_000))
    assert TextPipeline(TextSpec()).tokenize(text) == rjieba.cut(text)
