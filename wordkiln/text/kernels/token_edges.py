"""Changing where the tokens of a stream begin and end."""

import numpy as np

from wordkiln.jit.arrays import Bytes
from wordkiln.jit.decorators import kernel
from wordkiln.jit.strings import SEPARATOR, Table, append_token, copy_bytes, find
from wordkiln.text.kernels.tokenizing import PAUSE, append_gap, character_at, start_before


@kernel
def mark_pauses(stream: Bytes, kinds: Bytes) -> Bytes:
    """Put a gap before each token that starts with a pause, and after each that ends with one."""
    marked = np.empty(3 * len(stream), np.uint8)
    start = size = 0
    for at in range(len(stream)):
        if stream[at] == SEPARATOR:
            if start < at and character_at(stream, start, kinds)[0] == PAUSE:
                size = append_gap(marked, size)
            size = append_token(stream, start, at, marked, size)
            if start < at and character_at(stream, start_before(stream, at), kinds)[0] == PAUSE:
                size = append_gap(marked, size)
            start = at + 1
    return marked[:size]


@kernel
def rejoin(stream: Bytes, prefixes: Table, words: int) -> Bytes:
    """Merge neighbouring tokens that spell a listed word, leftmost and then longest.

    The first `words` entries of `prefixes` are the words; the rest are their prefixes.
    """
    joined = np.empty(len(stream), np.uint8)
    start = size = 0
    while start < len(stream):
        at, end = start, size
        longest, following = -1, start
        while at < len(stream):
            first = at
            while stream[at] != SEPARATOR:
                at += 1
            end = copy_bytes(stream, first, at, joined, end)
            at += 1
            entry = find(prefixes, joined, size, end)
            if longest < 0 or 0 <= entry < words:
                longest, following = end, at
            if entry < 0:
                break
        joined[longest] = SEPARATOR
        start, size = following, longest + 1
    return joined[:size]
