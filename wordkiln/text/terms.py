"""The term of a search index's word: its folded spelling, stemmed in its script's language."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any, get_args

from Stemmer import Stemmer as Snowball

from wordkiln.core.specs.languages import SCRIPTS, StemLanguage
from wordkiln.core.specs.text import TextSpec
from wordkiln.text.folding import without_accents
from wordkiln.text.kernels.analysis import PAIR
from wordkiln.text.stemming import TokenConverter

EXACT, CAPITALS, OTHER_STEMS = "=", "^", "<>|"
"""The marks of extra words. The last three are for a script's second to fourth languages."""

# A point between digits is no joiner, or 2.4 would be 24.
_JOINERS = re.compile(r"[-‐‑_/@&',\u200c\u200d]|(?<!\d)\.|\.(?!\d)")
# Unicode does not decompose these letters, and Arabic's tatweel only stretches a word.
_PLAIN_LETTERS = dict(zip("øłđħıðæœ\u0640", [*"oldhid", "ae", "oe", ""], strict=True))


class _Characters(dict[int, str]):
    """The plain form of each character, which for a Chinese one is its Simplified form."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_han = 0x3400 <= code <= 0x9FFF or code >= 0x20000
        plain = _simplifier().convert(character) if is_han else character
        plain = str(unicodedata.decimal(plain, plain)) if len(plain) == 1 else plain
        return self.setdefault(code, _PLAIN_LETTERS.get(character, plain))


_CHARACTERS = _Characters()


def search_fold(word: str, lowercase: bool = True) -> str:
    """Return a word without the differences that must not stop a match."""
    if word.isascii():
        return word.lower() if lowercase else word
    word = unicodedata.normalize("NFKC", word)
    word = word.casefold() if lowercase else word
    # The breve of й makes another letter, and the stemmer needs it.
    word = word.replace("\u0301", "") if script_of(word) == "CYRILLIC" else without_accents(word)
    return word.translate(_CHARACTERS)


def script_of(word: str) -> str:
    return "LATIN" if word.isascii() else unicodedata.name(word[-1], "").partition(" ")[0]


class TermMaker(TokenConverter):
    """Replaces each word of a stream with its term. `protected` words are only folded."""

    def __init__(self, spec: TextSpec, protected: frozenset[str]) -> None:
        super().__init__()
        self._lowercase, self._protected = spec.lowercase, protected
        self._stemmers = {
            script: [Snowball(name, maxCacheSize=0) for name in names]
            for script, names in _stem_languages(spec).items()
        }
        self.has_other_stems = any(len(some) > 1 for some in self._stemmers.values())

    def stems(self, word: str) -> list[str]:
        """Return an unmarked word's term in each language of its script."""
        folded = search_fold(word, self._lowercase)
        if word in self._protected:
            return [folded or word]
        folded = (folded if folded.isalnum() else _JOINERS.sub("", folded)) or word
        stemmers = self._stemmers.get(script_of(folded), ())
        return [stemmer.stemWord(folded) or folded for stemmer in stemmers] or [folded]

    def _convert(self, tokens: list[bytes]) -> list[bytes]:
        return [token and self._term(token.decode()).encode() for token in tokens]

    def _term(self, word: str) -> str:
        mark = "" if word in self._protected else word[0]
        if mark == PAIR:
            return PAIR + search_fold(word[1:])
        if mark and mark in OTHER_STEMS:
            stems = self.stems(word[1:] or word)
            return stems[min(1 + OTHER_STEMS.index(mark), len(stems) - 1)]
        return word if mark in (EXACT, CAPITALS) else self.stems(word)[0]


def _stem_languages(spec: TextSpec) -> dict[str, list[str]]:
    """Return each script's languages: those of the spec, or else the script's commonest."""
    if not spec.stem:
        return {}
    named = defaultdict[str, list[str]](list)
    for name in dict.fromkeys([spec.stem, *spec.languages]):
        if name in get_args(StemLanguage):
            script = next((script for script, names in SCRIPTS.items() if name in names), "LATIN")
            named[script].append(name)
    usual = {"LATIN": ["english"]} | {script: [names[0]] for script, names in SCRIPTS.items()}
    return usual | {script: names[: 1 + len(OTHER_STEMS)] for script, names in named.items()}


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
