"""Unicode form, letter case and accents: the differences of spelling that a version ignores."""

import sys
import unicodedata
from functools import cache

from wordkiln.specs.text import TextSpec
from wordkiln.text.streams import DOCUMENT_END


def normalize(text: str, spec: TextSpec) -> str:
    if spec.unicode_form == "none":
        return text
    return unicodedata.normalize("NFKC" if spec.unicode_form == "nfkc" else "NFC", text)


def fold(text: str, spec: TextSpec) -> str:
    """Case goes before accents, as in scikit-learn."""
    if text.isascii():
        return text.lower() if spec.lowercase else text
    text = normalize(text, spec)
    if spec.lowercase:
        text = text.lower()
    if spec.tokenizer == "auto":
        text = text.replace("’", "'")
    if spec.strip_accents == "ascii":
        return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    if spec.strip_accents:
        text = unicodedata.normalize("NFKD", text).translate(_combining_marks())
        if spec.tokenizer != "pattern":
            # Hangul has come apart too. scikit-learn leaves it so; readers would not.
            text = unicodedata.normalize("NFC", text)
    return text


def fold_block(block: str, spec: TextSpec) -> str:
    """Fold each document alone, so that one odd character slows down only its own."""
    if block.isascii():
        return fold(block, spec)
    return DOCUMENT_END.join([fold(document, spec) for document in block.split(DOCUMENT_END)])


@cache
def _combining_marks() -> dict[int, None]:
    codes = range(sys.maxunicode + 1)
    return dict.fromkeys(code for code in codes if unicodedata.combining(chr(code)))
