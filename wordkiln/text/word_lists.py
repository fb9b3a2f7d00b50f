"""Normalising a job's lists of user words and stop words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from wordkiln.core.specs.text import TextSpec
from wordkiln.text.folding import fold
from wordkiln.text.rules import Rules
from wordkiln.text.segmenters import THAI_LIKE

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED = re.compile(f"[{_HAN}\u3005\u3040-\u30ff{THAI_LIKE}]")
_ANY_HAN = re.compile(f"[{_HAN}]")
# What may follow a word in jieba's dictionaries: its frequency, then its part of speech.
_JIEBA_COLUMNS = re.compile(r"(?: [0-9]+)?(?: (?:[a-z]{1,2}|nrfg|nrt|eng))?$")


def as_listed(words: Iterable[str], spec: TextSpec, rules: Rules) -> list[str]:
    """Return the distinct listed words, as they will appear in folded text."""
    if rules.revision >= 2:
        words = (word.removeprefix("\ufeff") for word in words)
    folded = (" ".join(fold(word, spec, rules).split()) for word in words)
    return [*filter(None, dict.fromkeys(folded))]


def user_words(spec: TextSpec, rules: Rules) -> list[str]:
    words = spec.user_words
    if rules.revision >= 2 and spec.tokenizer != "tokens":
        words = _without_jieba_columns(words)
    return as_listed(words, spec, rules)


def compound_stop_words(words: Sequence[str], rules: Rules) -> list[str]:
    """Return the stop words, such as `e.g.`, that match only if `auto` keeps them whole."""
    lettered = (word for word in words if any(map(str.isalpha, word)))
    if rules.revision >= 2:
        return [word for word in lettered if not _is_one_run(word)]
    return [word for word in lettered if not word.replace("'", "").isalnum()]


def unspaced(words: Sequence[str]) -> list[str]:
    """Return the words that a segmenter might split."""
    return [word for word in words if len(word) > 1 and _UNSPACED.match(word)]


def _without_jieba_columns(lines: list[str]) -> list[str]:
    """Strip jieba's columns if a Chinese word has one. `windows 10` alone stays a word."""
    lines = [" ".join(line.split()) for line in lines]
    words = [_JIEBA_COLUMNS.sub("", line) for line in lines]
    pairs = zip(words, lines, strict=True)
    return words if any(word != line and _ANY_HAN.search(word) for word, line in pairs) else lines


def _is_one_run(word: str) -> bool:
    """Whether a word is only letters, digits and marks, all in spaced or in unspaced scripts."""
    plain = word.replace("'", "").replace("\u200c", "")
    if any(unicodedata.category(character)[0] not in "LMN" for character in plain):
        return False
    return len(_UNSPACED.findall(plain)) in (0, len(plain))
