"""A search index's analysis: the words that stand for each token, and the term of each word.

A token's *parts* stand in its place. After a text's last part come its *extra* words, so that they
part no neighbours. A word keeps the text's own spelling, in lower case, behind any mark.

| Extra word | Made for | Its term |
|---|---|---|
| `kx-4410`, `4410-b`, `kx-4410-b` | Each two parts of a token, and its whole | `kx4410b` |
| `=café` | A token that folding changes | `=café` |
| `^who` | A token in capitals | `^who` |
| `~電腦` | Each two Chinese, Japanese or Korean characters | `~电脑` |
| `<häuser` | Each further language of the word's script, if its stem differs | `haus` |
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex

from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Bytes, Counts
from wordkiln.text.characters import paired_kinds
from wordkiln.text.folding import normalize
from wordkiln.text.kernels.analysis import PAIR, append_documents, character_pairs, is_plain
from wordkiln.text.kernels.rewriting import replace_tokens
from wordkiln.text.streams import TOKEN_END, Spans, as_bytes, as_lines, as_tokens
from wordkiln.text.tables import Interner
from wordkiln.text.terms import CAPITALS, EXACT, OTHER_STEMS, TermMaker, search_fold
from wordkiln.text.tokenizer import Tokenizer

MARKS = EXACT + CAPITALS + PAIR + OTHER_STEMS

_LOWER = r"[\p{Ll}\p{Lo}\p{Lm}\p{Lt}\p{M}\u200c\u200d]"
# A run of capitals leaves its last to a word that follows, as in HTTPServer, but not in URLs.
_PART = regex.compile(
    rf"\p{{Lu}}{{2,}}s(?!{_LOWER})|(?:\p{{Lu}}\p{{M}}*)+(?!\p{{Ll}})|\p{{Lu}}?{_LOWER}+|\p{{N}}+"
)
_LETTERS_AND_DIGITS = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_UNSPACED = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}\u30fc]{2,})")
_JOINED = regex.compile(rf"^[{regex.escape(MARKS)}]|[-‐‑_./@&',]")
_POSSESSIVE = regex.compile(r"(?<=\p{L})['’][sS]$")
# A run with more numbers than this is a hash or a key, and its parts mean nothing.
_MOST_NUMBERS = 2
_CACHED_TOKENS, _LONGEST_CACHED = 1 << 17, 40


class Analyzer:
    """Turns the tokeniser's stream into words. `protected` tokens stay whole."""

    def __init__(self, spec: TextSpec, protected: frozenset[str]) -> None:
        self._spec, self._protected = spec, protected
        self.terms = TermMaker(spec, protected)
        self._cached = lru_cache(_CACHED_TOKENS)(self._words_of)

    def words(self, stream: Bytes, block: str) -> Bytes:
        """Return the words of a block, given the stream of its tokens."""
        if not self.terms.has_other_stems and is_plain(stream):
            return stream
        tokens = Interner(len(stream) // 64)
        ids = tokens.add(Spans.of(stream))
        found = [
            self._cached(token) if len(token) <= _LONGEST_CACHED else self._words_of(token)
            for token in tokens.spans().strings()
        ]
        parts, extras = (
            replace_tokens(ids, *_as_table([words[side] for words in found])) for side in (0, 1)
        )
        words = append_documents(parts, extras)
        if block.isascii():
            return words
        text = as_bytes(normalize(as_lines(block), self._spec))
        return append_documents(words, character_pairs(text, paired_kinds()))

    def runs(self, phrase: str, tokenizer: Tokenizer) -> list[list[str]]:
        """Return a phrase's words in runs. Chinese is in pairs, which no segmenter can disturb."""
        runs = []
        for at, text in enumerate(_UNSPACED.split(normalize(phrase, self._spec))):
            if at % 2:
                runs.append([PAIR + first + second for first, second in pairwise(text)])
            else:
                parts = (self._words_of(token)[0] for token in as_tokens(tokenizer.tokenize(text)))
                runs.append(b"".join(parts).decode().split(TOKEN_END)[:-1])
        return runs

    def _words_of(self, token: str) -> tuple[bytes, bytes]:
        """Return the streams of a token's parts and of its extra words."""
        lower = str.lower if self._spec.lowercase else str
        if lower(token) in self._protected:
            return _joined([lower(token)]), b""
        token = _POSSESSIVE.sub("", token)
        spans = _part_spans(token) or [(0, len(token))]
        parts, extras = [lower(token[start:end]) for start, end in spans], []
        if len(spans) > 2:
            extras += [lower(token[start:end]) for (start, _), (_, end) in pairwise(spans)]
        if parts != [whole := lower(token)]:
            extras.append(whole)
        if not token.isascii() and search_fold(whole) != whole.lower():
            extras.append(EXACT + whole)
        if len(token) > 1 and token.isupper() and token.isalpha() and self._spec.lowercase:
            extras.append(CAPITALS + whole)
        if self.terms.has_other_stems:
            for part in parts:
                first, *others = self.terms.stems(part)
                marks = dict(zip(others, OTHER_STEMS, strict=False))
                extras += [mark + part for stem, mark in marks.items() if stem != first]
        return _joined(parts), _joined(extras)


def unmarked(words: list[str]) -> list[str]:
    """Return the distinct words as their text spells them, but no pair from inside another."""
    plain = " ".join(word for word in words if word[0] != PAIR)
    kept = (word for word in words if word[0] != PAIR or word[1:] not in plain)
    return [*dict.fromkeys(word.lstrip(MARKS) or word for word in kept)]


def is_extra(word: str) -> bool:
    """Return whether a word's spelling shows that it repeats others: it has a mark or a joiner."""
    return not word.isalnum() and _JOINED.search(word) is not None


def _part_spans(token: str) -> list[tuple[int, int]]:
    spans = []
    for run in _LETTERS_AND_DIGITS.finditer(token):
        parts = [*_PART.finditer(token, *run.span())]
        is_code = sum(part[0][0].isdigit() for part in parts) > _MOST_NUMBERS
        spans += [run.span()] if is_code else [part.span() for part in parts]
    return spans


def _joined(words: list[str]) -> bytes:
    return TOKEN_END.join([*words, ""]).encode()


def _as_table(streams: list[bytes]) -> tuple[Bytes, Counts]:
    bounds = np.cumsum([0, *map(len, streams)], dtype=np.int64)
    return np.frombuffer(bytearray(b"".join(streams)), np.uint8), bounds
