"""What each character is to each tokenizer."""

import re
from functools import cache

import numpy as np

from wordkiln.arrays import Bytes
from wordkiln.native import tokenizing
from wordkiln.text.streams import DOCUMENT_END

# Planes 0 to 3 hold every script. Later characters take the kind of the last one here.
_CODE_POINTS = 0x40000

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


@cache
def character_kinds(tokenizer: str) -> Bytes:
    """The kind of each code point, for `tokenizing`."""
    characters = str(np.arange(_CODE_POINTS, dtype="<u4").data, "utf-32-le", "surrogatepass")
    if tokenizer == "auto":
        import regex

        rules = [(kind, regex.compile(f"{rule}+", regex.V1).finditer) for kind, rule in _AUTO]
    else:
        # Python's own classes, since these two tokenizers must agree with `re` and `str.split`.
        word = re.compile(r"\w+" if tokenizer == "pattern" else r"\S+")
        rules = [(tokenizing.LETTER, word.finditer)]  # type: ignore[list-item]
    kinds = np.full(_CODE_POINTS, tokenizing.OTHER, np.uint8)
    for kind, runs in rules:
        for run in runs(characters):
            kinds[run.start() : run.end()] = kind
    kinds[ord(DOCUMENT_END)] = tokenizing.BREAK
    return kinds
