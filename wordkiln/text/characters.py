"""What each character is to each tokenizer."""

import re
from functools import cache

import numpy as np

from wordkiln.arrays import Bytes
from wordkiln.native import scanning
from wordkiln.text.streams import DOCUMENT_END

# Planes 0 to 3 hold every script. Later characters take the kind of the last one here.
_CODE_POINTS = 0x40000

# A later line overrides an earlier one.
_AUTO = (
    (scanning.LETTER, r"[\p{L}\p{Nl}\p{No}]"),
    (scanning.DIGIT, r"\p{Nd}"),
    (scanning.UNSPACED, r"[\p{L}&&[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"),
    (scanning.HIRAGANA, r"[\p{L}&&\p{Hiragana}]"),
    (scanning.KATAKANA, r"[[\p{L}&&\p{Katakana}]\u30fc\uff70\uff9e\uff9f]"),
    (scanning.HAN, r"[\p{Han}&&[\p{L}\p{Nl}]]"),
    (scanning.MARK, r"\p{M}"),
    (scanning.INVISIBLE, r"[\u00ad\u200e\u200f\u2060\ufe00-\ufe0f\ufeff]"),
    (scanning.APOSTROPHE, r"['\u05f3\u05f4]"),
    (scanning.POINT, r"[.,]"),
    (scanning.LINK, r"[_\u200c\u200d]"),
)


@cache
def character_kinds(tokenizer: str) -> Bytes:
    """The kind of each code point, for `scanning`."""
    characters = str(np.arange(_CODE_POINTS, dtype="<u4").data, "utf-32-le", "surrogatepass")
    if tokenizer == "auto":
        import regex

        rules = [(kind, regex.compile(f"{rule}+", regex.V1).finditer) for kind, rule in _AUTO]
    else:
        # Python's own classes, since these two tokenizers must agree with `re` and `str.split`.
        word = re.compile(r"\w+" if tokenizer == "pattern" else r"\S+")
        rules = [(scanning.LETTER, word.finditer)]  # type: ignore[list-item]
    kinds = np.full(_CODE_POINTS, scanning.OTHER, np.uint8)
    for kind, runs in rules:
        for run in runs(characters):
            kinds[run.start() : run.end()] = kind
    kinds[ord(DOCUMENT_END)] = scanning.BREAK
    return kinds
