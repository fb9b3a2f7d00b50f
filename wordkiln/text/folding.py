"""Unicode form, letter case and accents: the differences of spelling that a version ignores."""

import re
import sys
import unicodedata
from functools import cache
from typing import Any, Literal

import numpy as np

from wordkiln.core.specs.text import TextSpec
from wordkiln.text.rules import Rules
from wordkiln.text.streams import DOCUMENT_END

# The scripts from Devanagari on spell with their marks; the stroke in ≠ is no accent either.
_ACCENT_BLOCKS = (
    (0x300, 0x338),
    (0x339, 0x900),
    (0x1AB0, 0x1B00),
    (0x1DC0, 0x1E00),
    (0xFE20, 0xFE30),
)
# Below this, a call for each document costs more than folding all of them by the slow rules.
_SHORT_DOCUMENT_CHARS = 32
_LONG_RUN = 128


def normalize(text: str, spec: TextSpec) -> str:
    if spec.unicode_form == "none":
        return text
    return _in_form("NFKC" if spec.unicode_form == "nfkc" else "NFC", text)


def normalized_length(text: str) -> int:
    """About the length of a text in NFKC, which writes some characters as up to 18."""
    return int(_lengths()[np.frombuffer(text.encode("utf-16-le", "replace"), "<u2")].sum())


@cache
def _lengths() -> Any:
    """A character past these counts as the two halves that UTF-16 gives it."""
    forms = (unicodedata.normalize("NFKC", chr(code)) for code in range(2**16))
    return np.fromiter(map(len, forms), np.uint8)


def fold(text: str, spec: TextSpec, rules: Rules) -> str:
    """Case goes before accents, as in scikit-learn."""
    if text.isascii():
        return text.lower() if spec.lowercase else text
    text = normalize(text, spec)
    if spec.lowercase:
        text = text.lower()
    if spec.tokenizer in ("auto", "fine"):
        text = text.replace("’", "'")
    if spec.strip_accents == "ascii":
        return _in_form("NFKD", text).encode("ascii", "ignore").decode()
    # `pattern` is held to scikit-learn, which strips every mark and leaves Hangul in pieces.
    like_sklearn = spec.tokenizer == "pattern"
    careful = rules.accents_only and not like_sklearn
    if spec.strip_accents:
        text = _in_form("NFKD", text)
        text = _accents().sub("", text) if careful else text.translate(_combining_marks())
        if not like_sklearn:
            text = _in_form("NFC", text)
    if careful and ("\u0e4d" in text or "\u0ecd" in text):
        return _with_whole_vowels(text, spec)
    return text


def fold_block(block: str, spec: TextSpec, rules: Rules) -> str:
    """Fold each long document alone, so that one odd character slows down only its own."""
    if block.isascii():
        return block.lower() if spec.lowercase else block
    ends = block.count(DOCUMENT_END)
    if ends <= 1 or len(block) < _SHORT_DOCUMENT_CHARS * ends:
        return fold(block, spec, rules)
    plain, texts = str.lower if spec.lowercase else str, block.split(DOCUMENT_END)
    return DOCUMENT_END.join([plain(t) if t.isascii() else fold(t, spec, rules) for t in texts])


def _in_form(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python orders a run of marks in quadratic time, so long runs are put in order first."""
    if len(text) > _LONG_RUN:
        if unicodedata.is_normalized(form, text):
            return text
        parts: Literal["NFD", "NFKD"] = "NFD" if form == "NFC" else "NFKD"
        text = _long_runs().sub(lambda run: _in_order(parts, run[0]), text)
    return unicodedata.normalize(form, text)


def _in_order(form: Literal["NFD", "NFKD"], run: str) -> str:
    apart = run.translate({ord(mark): unicodedata.normalize(form, mark) for mark in set(run)})
    codes = np.frombuffer(apart.encode("utf-32-le"), "<u4")
    classes = np.fromiter((unicodedata.combining(mark) for mark in apart), np.uint8, len(apart))
    # A character of class 0 stays where it is, and none passes it.
    return codes[np.lexsort((classes, np.cumsum(classes == 0)))].tobytes().decode("utf-32-le")


@cache
def _long_runs() -> Any:
    import regex

    return regex.compile(rf"[\p{{M}}\uff9e\uff9f]{{{_LONG_RUN},}}")


def _with_whole_vowels(text: str, spec: TextSpec) -> str:
    """Unicode takes the vowel AM of Thai and Lao apart, and never puts it together again."""
    if spec.unicode_form == "none" and not spec.strip_accents:
        return text
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


@cache
def _accents() -> re.Pattern[str]:
    characters = (chr(code) for block in _ACCENT_BLOCKS for code in range(*block))
    return re.compile(f"[{''.join(filter(unicodedata.combining, characters))}]")


@cache
def _combining_marks() -> dict[int, None]:
    codes = range(sys.maxunicode + 1)
    return dict.fromkeys(code for code in codes if unicodedata.combining(chr(code)))
