"""Cutting text into tokens. One call takes a whole block, and mostly runs without the GIL."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from wordkiln.arrays import Bytes, Counts
from wordkiln.native.tokenizing import cut_words, find_whole_words, splice
from wordkiln.specs.text import DEFAULT_PATTERN, TextSpec
from wordkiln.text.characters import character_kinds
from wordkiln.text.folding import fold, fold_block
from wordkiln.text.streams import DOCUMENT_END, TOKEN_END, as_bytes, as_lines, as_stream, as_tokens
from wordkiln.text.tables import StringTable

_NO_SPANS = np.empty((0, 2), np.int64)
# The segmenter runs without the GIL, and fastest while its words still fit in the cache.
_SEGMENT_CHARS = 1 << 14
_UNBROKEN = re.compile(r"\S+")
_SPACES = " \n\t\u3000"
_CHINESE_STOPS = "。、；！？"


def as_listed(words: Iterable[str], spec: TextSpec) -> list[str]:
    """Listed words as they will appear in folded text, each once."""
    return [*filter(None, dict.fromkeys(" ".join(fold(word, spec).split()) for word in words))]


class Tokenizer:
    """`whole_words` are folded already. They belong to this object, not to the segmenter."""

    def __init__(self, spec: TextSpec, whole_words: list[str]) -> None:
        self._spec = spec
        self._whole_words = whole_words
        custom = spec.token_pattern != DEFAULT_PATTERN
        self._pattern = re.compile(spec.token_pattern) if custom else None

    def cut(self, block: str) -> Bytes:
        """The stream of a block's tokens. Its last document may be unfinished."""
        if self._spec.tokenizer == "tokens":
            return self._cut_items(block)
        block = fold_block(as_lines(block), self._spec)
        if self._pattern:
            return self._match(self._pattern, block)
        text, name = as_bytes(block), self._spec.tokenizer
        stream, runs = cut_words(
            text, character_kinds(name), self._whole_spans(text), name != "pattern"
        )
        return splice(stream, _segment(runs)) if len(runs) else stream

    def last_gap(self, text: str) -> int:
        """The last place where a long document can be parted with no effect on its tokens.

        Text that has no such place is parted at its end.
        """
        if TOKEN_END in text:
            return text.rfind(TOKEN_END) + 1
        keeps_punctuation = self._pattern or self._spec.tokenizer in ("whitespace", "tokens")
        gaps = _SPACES if keeps_punctuation else _SPACES + _CHINESE_STOPS
        reach = 4 * max(map(len, self._whole_words), default=0)
        at = len(text) - reach
        while at > 0 and (at := max(text.rfind(gap, 0, at) for gap in gaps)) >= 0:
            before = fold(text[max(0, at - reach) : at], self._spec)
            around = as_bytes(before + fold(text[at : at + reach], self._spec))
            middle = len(as_bytes(before))
            if not any(start <= middle < end for start, end in self._whole_spans(around)):
                return at + 1
        return len(text)

    @cached_property
    def _prefixes(self) -> StringTable:
        beginnings = (word[:end] for word in self._whole_words for end in range(1, len(word)))
        return StringTable.of([*self._whole_words, *beginnings])

    def _whole_spans(self, text: Bytes) -> Counts:
        if not self._whole_words:
            return _NO_SPANS
        kinds = character_kinds(self._spec.tokenizer)
        return find_whole_words(text, kinds, self._prefixes.parts, len(self._whole_words))

    def _cut_items(self, block: str) -> Bytes:
        """A list is a stream already. Plain text is cut at white space."""
        documents = fold_block(block, self._spec).split(DOCUMENT_END)
        return as_bytes(TOKEN_END.join(map(self._items, documents)))

    def _items(self, document: str) -> str:
        if TOKEN_END in document:
            tokens = document.split(TOKEN_END)
        elif self._whole_words:
            tokens = as_tokens(self._match(_UNBROKEN, document))
        else:
            tokens = document.split()
        return TOKEN_END.join([*filter(None, tokens), ""])

    def _match(self, pattern: re.Pattern[str], block: str) -> Bytes:
        tokens: list[str] = []
        for document in block.split(DOCUMENT_END):
            text, at = as_bytes(document), 0
            for start, end in self._whole_spans(text):
                tokens += filter(None, pattern.findall(str(text[at:start].data, "utf-8")))
                tokens.append(str(text[start:end].data, "utf-8"))
                at = end
            tokens += filter(None, pattern.findall(str(text[at:].data, "utf-8")))
            tokens.append("")
        return as_stream(tokens[:-1])


def _segment(runs: Bytes) -> Bytes:
    # Loading the dictionary takes time and memory that other languages need not pay.
    import rjieba

    lines, start, pieces = str(runs.data, "utf-8"), 0, []
    while start < len(lines):
        end = lines.find("\n", start + _SEGMENT_CHARS) + 1 or len(lines)
        pieces.append(TOKEN_END.join(rjieba.cut(lines[start:end])))
        start = end
    return as_stream(pieces)
