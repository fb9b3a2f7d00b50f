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
    """Estimate a text's length in NFKC, which writes some characters as up to 18."""
    return int(_lengths()[np.frombuffer(text.encode("utf-16-le", "replace"), "<u2")].sum())


@cache
def _lengths() -> Any:
    """Return the NFKC length of each UTF-16 code unit. A surrogate pair counts as two."""
    forms = (unicodedata.normalize("NFKC", chr(code)) for code in range(2**16))
    return np.fromiter(map(len, forms), np.uint8)


def fold(text: str, spec: TextSpec, rules: Rules) -> str:
    """Normalise text, lower its case and then strip its accents, in scikit-learn's order."""
    if text.isascii():
        return text.lower() if spec.lowercase else text
    text = normalize(text, spec)
    if spec.lowercase:
        text = text.lower()
    if spec.tokenizer in ("auto", "fine"):
        text = text.replace("’", "'")
    if spec.strip_accents == "ascii":
        return _in_form("NFKD", text).encode("ascii", "ignore").decode()
    # `pattern` matches scikit-learn, which strips every mark and leaves Hangul decomposed.
    like_sklearn = spec.tokenizer == "pattern"
    accents_only = rules.revision >= 2 and not like_sklearn
    if spec.strip_accents:
        text = _in_form("NFKD", text)
        text = _accents().sub("", text) if accents_only else text.translate(_combining_marks())
        if not like_sklearn:
            text = _in_form("NFC", text)
    if accents_only and ("\u0e4d" in text or "\u0ecd" in text):
        return _with_whole_vowels(text, spec)
    return text


def without_accents(text: str) -> str:
    return _in_form("NFC", _accents().sub("", _in_form("NFKD", text)))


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
    """Normalise text. Long runs of marks are sorted first, since Python takes quadratic time."""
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
    """Recompose the vowel AM of Thai and Lao, which Unicode decomposes and never composes."""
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
