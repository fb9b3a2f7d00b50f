"""The character classes that each tokeniser uses."""

import re
from functools import cache
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Bytes
from wordkiln.text.kernels import tokenizing
from wordkiln.text.streams import DOCUMENT_END

# Planes 0 to 3 hold every script. Later characters take the kind of the last one here.
_CODE_POINTS = 0x40000

# What ends a sentence or a clause, brackets, quotation marks, long dashes and the ellipsis.
_PAUSE = r'[[\p{Terminal_Punctuation}\p{Ps}\p{Pe}\p{Pi}\p{Pf}"¡¿—―…•|]--[’]]'
_SYMBOL = r"[\p{P}\p{S}]"
# A later line overrides an earlier one.
_AUTO = (
    (tokenizing.LETTER, r"[\p{L}\p{Nl}\p{No}]"),
    (tokenizing.DIGIT, r"\p{Nd}"),
    (tokenizing.UNSPACED, r"[\p{L}&&[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"),
    (tokenizing.HIRAGANA, r"[\p{L}&&\p{Hiragana}]"),
    (tokenizing.KATAKANA, r"[[\p{L}&&\p{Katakana}]\u30fc\uff70\uff9e\uff9f]"),
    (tokenizing.HAN, r"[\p{Han}&&[\p{L}\p{Nl}]]"),
    (tokenizing.MARK, r"\p{M}"),
    (tokenizing.INVISIBLE, r"[\u00ad\u200e\u200f\u2060\ufe00-\ufe0f\ufeff]"),
    (tokenizing.APOSTROPHE, r"['\u05f3\u05f4]"),
    (tokenizing.POINT, r"[.,]"),
    (tokenizing.LINK, r"[_\u200c\u200d]"),
)
# A search index keeps identifiers, addresses and emoji, and `text.analysis` finds their parts.
_SEARCH = (
    (tokenizing.LINK, r"[\-\u2010\u2011./@&']"),
    (tokenizing.SUFFIX, r"[+#]"),
    (tokenizing.SINGLE, r"[\p{Extended_Pictographic}--[©®™‼⁉]]"),
)
_PAIRED = r"[\p{L}&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u30fc]]"


@cache
def character_kinds(
    tokenizer: str, japanese: bool = False, thai: bool = False, pauses: bool = False
) -> Bytes:
    """Return each code point's class. `japanese` and `thai` route those scripts to segmenters."""
    patterns = [(tokenizing.PAUSE, _compiled(f"{_PAUSE}+"))] if pauses else []
    if tokenizer == "fine":
        patterns.append((tokenizing.SINGLE, _compiled(f"{_SYMBOL}+")))
    if tokenizer in ("auto", "fine", "search"):
        classes = _AUTO + _SEARCH * (tokenizer == "search")
        patterns += [(kind, _compiled(f"{pattern}+")) for kind, pattern in classes]
    else:
        # Python's own classes, since these tokenizers must agree with `re` and `str.split`.
        patterns.append(
            (tokenizing.LETTER, re.compile(r"\w+" if tokenizer == "pattern" else r"\S+"))
        )
    renamed = {tokenizing.UNSPACED: tokenizing.THAI} if thai else {}
    if japanese or tokenizer == "fine":
        scripts = (tokenizing.HIRAGANA, tokenizing.KATAKANA, tokenizing.HAN)
        renamed |= dict.fromkeys(scripts, tokenizing.HAN if japanese else tokenizing.SINGLE)
    return _table([(renamed.get(kind, kind), pattern) for kind, pattern in patterns])


@cache
def paired_kinds() -> Bytes:
    """Return a table in which only the characters that an index takes in pairs are letters."""
    return _table([(tokenizing.LETTER, _compiled(f"{_PAIRED}+"))])


def _table(patterns: list[tuple[int, Any]]) -> Bytes:
    characters = str(np.arange(_CODE_POINTS, dtype="<u4").data, "utf-32-le", "surrogatepass")
    kinds = np.full(_CODE_POINTS, tokenizing.OTHER, np.uint8)
    for kind, pattern in patterns:
        for run in pattern.finditer(characters):
            kinds[run.start() : run.end()] = kind
    kinds[ord(DOCUMENT_END)] = tokenizing.BREAK
    return kinds


@cache
def pause_pattern() -> Any:
    return _compiled(_PAUSE)


def _compiled(pattern: str) -> Any:
    import regex

    return regex.compile(pattern, regex.V1)
