"""An index's tokens in about two bytes each.

A token's code is its word's number plus 1, so `END` is 0. Words are numbered as they first appear,
so few tokens have a number that does not fit. Such a token's code is `ESCAPE` plus the count of
such tokens before it in its block of 256, and its number is in `overflow`.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import inline, kernel

BLOCK_BITS = 8
ESCAPE = (1 << 16) - (1 << BLOCK_BITS)

Tokens = tuple[Array, Counts, Ids]
"""The codes, where each block's numbers start in `overflow`, and `overflow`."""


@inline
def word_at(tokens: Tokens, at: int) -> int:
    codes, starts, overflow = tokens
    code = np.int64(codes[np.uint64(at)])
    if code < ESCAPE:
        return int(code - 1)
    return int(np.int64(overflow[starts[at >> BLOCK_BITS] + code - ESCAPE]))


@kernel
def unpack_tokens(tokens: Tokens, starts: Counts, ends: Counts) -> Ids:
    """Return the words of some ranges, end to end."""
    size = 0
    for item, start in enumerate(starts):
        size += ends[item] - start
    words, size = np.empty(size, np.int32), 0
    for item, start in enumerate(starts):
        for at in range(start, ends[item]):
            words[size], size = word_at(tokens, at), size + 1
    return words


@kernel
def pack_tokens(words: Ids) -> tuple[Array, Counts]:
    """Return the codes of some whole blocks, and how many of each block's numbers do not fit."""
    codes = np.empty(len(words), np.uint16)
    counts = np.zeros(-(-len(words) >> BLOCK_BITS), np.int64)
    for at, word in enumerate(words):
        fits = word + 1 < ESCAPE
        codes[at] = word + 1 if fits else ESCAPE + counts[at >> BLOCK_BITS]
        counts[at >> BLOCK_BITS] += not fits
    return codes, counts
