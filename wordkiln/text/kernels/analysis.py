"""The loops of a search index's analysis, which `text.analysis` describes."""

import numpy as np

from wordkiln.jit.arrays import Bytes
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.strings import SEPARATOR, append_token
from wordkiln.text.kernels.tokenizing import BREAK, LETTER, character_at

PAIR = "~"
_PAIR = ord(PAIR)


@kernel
def is_plain(stream: Bytes) -> bool:
    """Return whether a stream has only the letters a to z."""
    others = 0
    for byte in stream:
        others |= (byte != SEPARATOR) & ((byte < 0x61) | (byte > 0x7A))
    return not others


@kernel
def character_pairs(text: Bytes, kinds: Bytes) -> Bytes:
    """Return a block's stream of every two adjacent characters of the kind `LETTER`, marked."""
    stream = np.empty(3 * len(text) + 1, np.uint8)
    at, previous, size = 0, -1, 0
    while at < len(text):
        kind, after = character_at(text, at, kinds)
        if kind == LETTER and previous >= 0:
            stream[size] = _PAIR
            size = append_token(text, previous, after, stream, size + 1)
        elif kind == BREAK:
            stream[size], size = SEPARATOR, size + 1
        at, previous = after, at if kind == LETTER else -1
    return stream[:size]


@kernel
def append_documents(first: Bytes, second: Bytes) -> Bytes:
    """Return a stream in which each document of `first` goes on with that of `second`."""
    stream = np.empty(len(first) + len(second), np.uint8)
    at_first = at_second = size = 0
    while at_first < len(first) or at_second < len(second):
        at_first, size = _copy_document(first, at_first, stream, size)
        at_second, size = _copy_document(second, at_second, stream, size)
        if at_first < len(first):
            stream[size], size = SEPARATOR, size + 1
        at_first, at_second = at_first + 1, at_second + 1
    return stream[:size]


@inline
def _copy_document(source: Bytes, at: int, target: Bytes, size: int) -> tuple[int, int]:
    """Copy tokens up to the empty one that ends a document, and return both new positions."""
    previous = SEPARATOR
    while at < len(source) and (source[np.uint64(at)] != SEPARATOR or previous != SEPARATOR):
        previous = target[np.uint64(size)] = source[np.uint64(at)]
        at, size = at + 1, size + 1
    return at, size
