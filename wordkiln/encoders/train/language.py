"""Telling English text from any other, so that `auto` can choose an encoder."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from wordkiln.core.specs.languages import STOP_LIST_CODES
from wordkiln.core.specs.text import TextSpec
from wordkiln.text.stop_words import listed_stop_words

_TEXTS, _CHARACTERS = 2000, 1000
_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\d_\x00-\u2e7f]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
# English collections quote other languages, and have names that look like their words.
_FOREIGN_SHARE = 0.1


def is_english(texts: Sequence[str]) -> bool:
    """Return whether fewer than a tenth of a sample of the texts are in other languages."""
    sample = [text[:_CHARACTERS].lower() for text in texts[:: 1 + len(texts) // _TEXTS]]
    votes = [_is_foreign(text, words) for text in sample if (words := _WORD.findall(text))]
    return sum(votes) <= _FOREIGN_SHARE * len(votes)


def _is_foreign(text: str, words: list[str]) -> bool:
    """Judge a text by its script, or else by its accented words and each language's stop words."""
    if not text.isascii() and 3 * len(_OTHER_SCRIPT.findall(text)) > len(words):
        return True
    english, languages = _stop_words()
    hits = Counter(name for word in words for name in languages.get(word, ()))
    foreign = max(hits.values(), default=0) + sum(not word.isascii() for word in words)
    return foreign > max(sum(word in english for word in words), len(words) / 5, 1)


@cache
def _stop_words() -> tuple[set[str], dict[str, list[str]]]:
    """Return the English stop words, and the languages of each other one that has no accent."""
    import stopwordsiso

    # The long list's words of two letters include country codes, such as de, es and la.
    english = {word for word in stopwordsiso.stopwords("en") if len(word) > 2}
    english.update(listed_stop_words(TextSpec(stop_words="english")))
    languages = defaultdict(list)
    for code in set(STOP_LIST_CODES.values()) - {"en"}:
        for word in filter(str.isascii, stopwordsiso.stopwords(code) - english):
            languages[word].append(code)
    return english, languages
