"""Tokenising text. One call takes a whole block, and mostly runs without the GIL."""

import re
from functools import cached_property, partial

import numpy as np

from wordkiln.core.specs.text import DEFAULT_PATTERN, TextSpec
from wordkiln.jit.arrays import Bytes, Counts
from wordkiln.text.characters import character_kinds, pause_pattern
from wordkiln.text.folding import fold, fold_block
from wordkiln.text.kernels.token_edges import mark_pauses, rejoin
from wordkiln.text.kernels.tokenizing import (
    DROP_PUNCTUATION,
    KEEP_PUNCTUATION,
    MARK_PAUSES,
    find_whole_words,
    splice,
    tokenize_block,
)
from wordkiln.text.patterns import TimedPattern
from wordkiln.text.rules import Rules
from wordkiln.text.segmenters import segment
from wordkiln.text.streams import (
    DOCUMENT_END,
    GAP,
    TOKEN_END,
    as_bytes,
    as_lines,
    as_lower_bytes,
    as_stream,
    as_tokens,
)
from wordkiln.text.tables import StringTable

_NO_SPANS = np.empty((0, 2), np.int64)
_LONG_BLOCK = 1 << 15
_UNBROKEN = re.compile(r"\S+")
_SPACES = " \n\t\u3000"
_CHINESE_STOPS = "。、；！？"


class Tokenizer:
    """A tokeniser with two lists of folded words, which it keeps apart from any segmenter's.

    Each of `whole_words` is one token wherever it occurs. Each of `rejoined` becomes one token
    where the segmenter's consecutive words spell it.
    """

    def __init__(
        self, spec: TextSpec, rules: Rules, whole_words: list[str], rejoined: list[str]
    ) -> None:
        self._spec, self._rules, self._name = spec, rules, spec.tokenizer
        self._ignores_case = rules.search and spec.lowercase
        if rules.search:  # Capitals show where a token's parts start, so they stay until then.
            self._spec = spec.model_copy(update={"lowercase": False})
        self._whole_words, self._rejoined = whole_words, rejoined
        custom = spec.token_pattern != DEFAULT_PATTERN
        self._pattern = TimedPattern(spec.token_pattern) if custom else None
        self._keeps_punctuation = custom or self._name not in ("auto", "pattern")
        self._mode = KEEP_PUNCTUATION if self._name == "fine" else DROP_PUNCTUATION

    def tokenize(self, block: str, gaps: bool = False) -> Bytes:
        """Return the stream of a block's tokens. The block's last document may be unfinished.

        With `gaps`, a `GAP` stands at each pause, such as a comma or a sentence's end.
        """
        if self._name == "tokens":
            return self._tokenize_items(block)
        block = as_lines(block)
        if self._pattern:
            stream = self._match(self._pattern, fold_block(block, self._spec, self._rules), gaps)
        else:
            stream = self._tokenize_words(self._folded(block), gaps and not self._keeps_punctuation)
        if gaps and self._keeps_punctuation:
            return mark_pauses(stream, character_kinds("pattern", pauses=True))
        return stream

    def last_gap(self, text: str) -> int:
        """Return the last offset at which a long document can be split without changing tokens.

        Text that has no such offset is split at its end.
        """
        if TOKEN_END in text:
            return text.rfind(TOKEN_END) + 1
        splits_at_stops = self._name == "fine" or not self._keeps_punctuation
        gaps = _SPACES + _CHINESE_STOPS if splits_at_stops else _SPACES
        reach = 4 * max(map(len, self._whole_words), default=0)
        at = len(text) - reach
        while at > 0 and (at := max(text.rfind(gap, 0, at) for gap in gaps)) >= 0:
            before = fold(text[max(0, at - reach) : at], self._spec, self._rules)
            around = as_bytes(before + fold(text[at : at + reach], self._spec, self._rules))
            middle = len(as_bytes(before))
            if not any(start <= middle < end for start, end in self._whole_spans(around)):
                return at + 1
        return len(text)

    @cached_property
    def _whole_prefixes(self) -> StringTable:
        return _with_prefixes(self._whole_words)

    @cached_property
    def _rejoined_prefixes(self) -> StringTable:
        return _with_prefixes(self._rejoined)

    @cached_property
    def _kinds(self) -> Bytes:
        name = "search" if self._rules.search else self._name
        return character_kinds(name, self._rules.japanese, self._rules.thai)

    @cached_property
    def _kinds_with_pauses(self) -> Bytes:
        return character_kinds(self._name, self._rules.japanese, self._rules.thai, pauses=True)

    def _folded(self, block: str) -> Bytes:
        if len(block) > _LONG_BLOCK and self._spec.lowercase and block.isascii():
            return as_lower_bytes(block)
        return as_bytes(fold_block(block, self._spec, self._rules))

    def _tokenize_words(self, text: Bytes, gaps: bool) -> Bytes:
        kinds, mode = (self._kinds_with_pauses, MARK_PAUSES) if gaps else (self._kinds, self._mode)
        whole = self._whole_spans(text) if self._whole_words else _NO_SPANS
        stream, runs, has_thai = tokenize_block(text, kinds, whole, self._name != "pattern", mode)
        if not len(runs):
            return stream
        words = segment(runs, self._rules.japanese, has_thai)
        if self._rejoined:
            words = rejoin(words, self._rejoined_prefixes.parts, len(self._rejoined))
        return splice(stream, words)

    def _whole_spans(self, text: Bytes) -> Counts:
        if not self._whole_words:
            return _NO_SPANS
        prefixes = self._whole_prefixes.parts
        if self._ignores_case:
            text = _lowered(text)
        return find_whole_words(text, self._kinds, prefixes, len(self._whole_words))

    def _tokenize_items(self, block: str) -> Bytes:
        """Tokenise for `tokens`: a list is a stream already, and text is split at white space."""
        documents = fold_block(block, self._spec, self._rules).split(DOCUMENT_END)
        return as_bytes(TOKEN_END.join(map(self._items, documents)))

    def _items(self, document: str) -> str:
        if TOKEN_END in document:
            tokens = document.split(TOKEN_END)
        elif self._whole_words:
            tokens = as_tokens(self._match(_UNBROKEN, document, False))
        else:
            tokens = document.split()
        return TOKEN_END.join([*filter(None, tokens), ""])

    def _match(self, pattern: re.Pattern[str] | TimedPattern, block: str, gaps: bool) -> Bytes:
        find = partial(_find_with_gaps, pattern) if gaps else pattern.findall
        tokens: list[str] = []
        for document in block.split(DOCUMENT_END):
            text, at = as_bytes(document), 0
            for start, end in self._whole_spans(text):
                tokens += filter(None, find(str(text[at:start].data, "utf-8")))
                tokens.append(str(text[start:end].data, "utf-8"))
                at = end
            tokens += filter(None, find(str(text[at:].data, "utf-8")))
            tokens.append("")
        return as_stream(tokens[:-1])


def _lowered(text: Bytes) -> Bytes:
    """Return text in lower case, or only its ASCII if that would move any byte, as İ does."""
    lowered = bytearray(str(text.data, "utf-8").lower(), "utf-8")
    return np.frombuffer(
        lowered if len(lowered) == len(text) else bytearray(text).lower(), np.uint8
    )


def _with_prefixes(words: list[str]) -> StringTable:
    return StringTable.of([*words, *(word[:end] for word in words for end in range(1, len(word)))])


def _find_with_gaps(pattern: re.Pattern[str] | TimedPattern, text: str) -> list[str]:
    """Return what `findall` does, with a `GAP` wherever the pattern skips a pause."""
    tokens, at = [], 0
    for match in pattern.finditer(text):
        if token := match[pattern.groups]:
            start, end = match.span(pattern.groups)
            tokens += [GAP, token] if pause_pattern().search(text, at, start) else [token]
            at = end
    return [*tokens, GAP] if pause_pattern().search(text, at) else tokens
