"""A user's pattern finds what `re` finds, and no text makes tokenising slow."""

import re
import unicodedata

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.text import patterns
from wordkiln.text.folding import normalize
from wordkiln.text.patterns import TimedPattern
from wordkiln.text.pipeline import TextPipeline

ATOMS = [
    *[
        r"\w",
        r"\W",
        r"\d",
        r"\D",
        r"\s",
        r"\S",
        r".",
        r"a",
        r"k",
        r"I",
        r"ß",
        r"é",
        r"[^a]",
        r"[a-z]",
        r"[^\W\d]",
        r"[\s-]",
        r"[^\w\s]",
        r"a{e<=1}",
    ]
]
PLACES = [r"\b", r"\B", r"^", r"$", r"\A", r"\Z", r"(?<=a)", r"(?<!\w)", r"(?=\w)", r"(?!a)"]
PATTERNS = st.recursive(
    st.sampled_from(ATOMS + PLACES)
    | st.builds(
        str.__add__, st.sampled_from(ATOMS), st.sampled_from(["+", "*", "?", "+?", "++", "{2,3}"])
    ),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "{}{}",
                "{}{}",
                "(?:{}|{})",
                "({}){}",
                "(?i:{}){}",
                "(?m:{}{})",
                "(?s:{}{})",
                "(?>{}){}",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)
TEXTS = st.text("aAkKiI\u212aıİßẞéÉe\u0301 \n\r\x1c\x85_-1²٣中ि\u200d‿\U0002ebf0", min_size=1)


@settings(max_examples=300)
@given(st.sampled_from(["", "(?a)", "(?i)"]), PATTERNS, TEXTS)
def test_a_pattern_finds_what_re_finds(flags, pattern, text):
    assume(re.compile(pattern).groups <= 1)
    assert TimedPattern(flags + pattern).findall(text) == re.findall(flags + pattern, text)


@pytest.mark.parametrize("pattern", [r"\w+", r"\d+", r"\s+", r"(?i)[a-zσ]+", r"(?i)[^k]+"])
def test_character_classes_are_those_of_re_for_every_character(pattern):
    text = "".join(map(chr, range(0x110000)))
    assert TimedPattern(pattern).findall(text) == re.findall(pattern, text)


@pytest.mark.parametrize("pattern", [r"\b\w", r"(?=(\w\w))", r"^a|\w*?", r"(?<=a)b", r"(\w)\1"])
def test_matching_goes_on_from_where_it_was_interrupted(monkeypatch, pattern):
    monkeypatch.setattr(patterns, "_HOLD_SECONDS", 1e-6)
    text = "aab abb, ba " * 300
    assert TimedPattern(pattern).findall(text) == re.findall(pattern, text)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(?u)\b\w+\b", "हिन्दी x²"),
        (r"[^\W\d]+", "ภาษาไทยที่ดี"),
        (r"\S+", "a\x1cb"),
        (r"(?i)[a-z]+", "kapı"),
    ],
)
def test_a_stored_pattern_would_give_other_tokens_untranslated(pattern, text):
    assert TimedPattern(pattern).findall(text) == re.findall(pattern, text)
    assert regex.findall(pattern, text) != re.findall(pattern, text)


def test_a_pattern_that_backtracks_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS_PER_MATCH", 0.05)
    pipeline = TextPipeline(TextSpec(tokenizer="pattern", token_pattern=r"(?:\w|\w\w)+\b "))
    assert pipeline.tokenize("ab cd") == ["ab "]
    with pytest.raises(InvalidInput, match="token_pattern backtracks"):
        pipeline.tokenize("a" * 200 + "! ")


def test_a_pattern_too_large_to_compile_is_refused():
    with pytest.raises(InvalidInput, match="Lower its counts"):
        TimedPattern("(?:(?:a{1000}){1000}){1000}")


@pytest.mark.parametrize("form", ["nfc", "nfkc"])
def test_long_runs_of_marks_are_normalised_as_unicode_says(form):
    marks, spec = "\u0301\u0316\u0f73\u0344\uff9e", TextSpec(unicode_form=form)
    text = f"e{marks * 60}\u093f{marks[::-1] * 60} a{marks}"
    assert normalize(text, spec) == unicodedata.normalize(form.upper(), text)
    assert normalize("\u0301\u0316" * 300_000, spec) == "\u0316" * 300_000 + "\u0301" * 300_000
