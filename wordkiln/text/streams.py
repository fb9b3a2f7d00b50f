"""Blocks and streams: the two flat representations of many documents.

A *block* is a string in which `DOCUMENT_END` follows each document. A *stream* is UTF-8 in which
`TOKEN_END` follows each token, and an empty token ends a document. Both marks are control
characters that count as white space, so turning them into spaces in users' text loses nothing.
In a block, a document that was given as a list has `TOKEN_END` after each of its items.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts
from wordkiln.jit.strings import SEPARATOR, join_spans, split_stream
from wordkiln.text.kernels import tokenizing

DOCUMENT_END = "\x1e"
TOKEN_END = chr(SEPARATOR)
GAP = chr(tokenizing.GAP)
"""The placeholder token that marks a boundary which no phrase may cross."""

Text = str | Sequence[str]
"""A text, or a list whose items are one token each to the `tokens` tokenizer."""


def without_marks(text: str) -> str:
    return text.replace(DOCUMENT_END, " ").replace(TOKEN_END, " ")


def as_document(text: Text) -> str:
    """Return a text in block form, without its `DOCUMENT_END`. Blank list items are dropped."""
    if isinstance(text, str):
        return without_marks(text)
    return TOKEN_END.join([*filter(str.strip, map(without_marks, text)), ""])


def as_block(documents: Iterable[Text]) -> str:
    texts: list[Any] = [*documents, ""]
    # Nearly always they are strings without marks, which two scans of the whole can show.
    with suppress(TypeError):
        block = DOCUMENT_END.join(texts)
        if TOKEN_END not in block and block.count(DOCUMENT_END) == len(texts) - 1:
            return block
    return DOCUMENT_END.join(map(as_document, texts))


def as_lines(block: str) -> str:
    """Return a block or a document as plain text, with each list item on its own line."""
    if TOKEN_END not in block:
        return block
    ended = block.replace(TOKEN_END + DOCUMENT_END, DOCUMENT_END)
    return ended.removesuffix(TOKEN_END).replace(TOKEN_END, "\n")


def as_bytes(text: str) -> Bytes:
    """Encode text as UTF-8. A lone surrogate, which JSON allows, becomes a question mark."""
    return np.frombuffer(bytearray(text, "utf-8", "replace"), np.uint8)


def as_lower_bytes(text: str) -> Bytes:
    """Encode ASCII text in lower case. On long text this beats `str.lower` and releases the GIL."""
    codes = as_bytes(text)
    codes |= (codes - np.uint8(ord("A")) < 26) * np.uint8(ord("a") - ord("A"))
    return codes


def as_stream(tokens: Iterable[str]) -> Bytes:
    return as_bytes(TOKEN_END.join([*tokens, ""]))


def as_tokens(stream: Bytes) -> list[str]:
    return str(stream.data, "utf-8").split(TOKEN_END)[:-1]


class Spans(NamedTuple):
    """Strings that lie in one buffer, and may overlap: `source[starts[i]:ends[i]]`."""

    source: Bytes
    starts: Counts
    ends: Counts

    @classmethod
    def of(cls, stream: Bytes) -> Self:
        return cls(stream, *split_stream(stream))

    def select(self, chosen: Array) -> "Spans":
        return Spans(self.source, self.starts[chosen], self.ends[chosen])

    def strings(self) -> list[str]:
        return as_tokens(join_spans(*self))
