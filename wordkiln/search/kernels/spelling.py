"""Finding the strings that are a few edits from a word, or that start with it.

String i is the UTF-8 in `text[bounds[i]:bounds[i + 1] - gap]`. Its *sketch* has its length in the
top byte, and a bit for each of its characters modulo 24, which rules most strings out at once.
"""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import count_bits

LONGEST = 40
_BITS = 24
_LETTERS = (1 << _BITS) - 1


@kernel
def sketch_strings(text: Bytes, bounds: Counts, gap: int) -> Ids:
    sketches, codes = np.empty(len(bounds) - 1, np.int32), np.empty(LONGEST + 1, np.int64)
    for at in range(len(sketches)):
        sketches[at] = _sketch(codes, _decode(text, bounds[at], bounds[at + 1] - gap, codes))
    return sketches


@kernel
def near_strings(
    text: Bytes, bounds: Counts, gap: int, sketches: Ids, word: Bytes, edits: int, completes: bool
) -> tuple[Counts, Counts]:
    """Return the strings within `edits` of a word, or that complete it, and the edits to each.

    An edit adds, drops or replaces a character, or swaps two. A completion counts as 0.
    """
    own, other = np.empty(LONGEST + 1, np.int64), np.empty(LONGEST + 1, np.int64)
    size, table = _decode(word, 0, len(word), own), np.empty((LONGEST + 2, LONGEST + 2), np.int64)
    letters, found, costs = _sketch(own, size) & _LETTERS, [0], [0]
    for at in range(len(sketches)):
        length, theirs = sketches[at] >> _BITS, sketches[at] & _LETTERS
        lacking = count_bits(letters & ~theirs)
        if lacking > edits:
            continue
        start, end = bounds[at], bounds[at + 1] - gap
        cost = edits + 1
        if completes and not lacking and length > size and _starts_with(text, start, end, word):
            cost = 0
        elif edits and abs(length - size) <= edits and count_bits(theirs & ~letters) <= edits:
            cost = _distance(own, size, other, _decode(text, start, end, other), table)
        if cost <= edits:
            found.append(at)
            costs.append(cost)
    return np.array(found[1:]), np.array(costs[1:])


@inline
def _decode(text: Bytes, start: int, end: int, codes: Counts) -> int:
    """Write a number for each character, as many as fit, and return their count."""
    size = 0
    for at in range(start, end):
        if size and text[at] & 0xC0 == 0x80:
            codes[size - 1] = codes[size - 1] << 8 | text[at]
        elif size == len(codes):
            break
        else:
            codes[size], size = text[at], size + 1
    return size


@inline
def _sketch(codes: Counts, size: int) -> int:
    sketch = size << _BITS
    for at in range(size):
        sketch |= 1 << (codes[at] % _BITS)
    return sketch


@inline
def _starts_with(text: Bytes, start: int, end: int, word: Bytes) -> bool:
    same = 0
    while same < min(len(word), end - start) and text[start + same] == word[same]:
        same += 1
    return same == len(word)


@inline
def _distance(own: Counts, size: int, other: Counts, length: int, table: Counts) -> int:
    """Return the optimal string alignment distance."""
    for i in range(size + 1):
        for j in range(length + 1):
            cost = i + j
            if i and j:
                cost = table[i - 1, j - 1] + (own[i - 1] != other[j - 1])
                cost = min(cost, table[i - 1, j] + 1, table[i, j - 1] + 1)
                if i > 1 and j > 1 and own[i - 1] == other[j - 2] and own[i - 2] == other[j - 1]:
                    cost = min(cost, table[i - 2, j - 2] + 1)
            table[i, j] = cost
    return int(table[size, length])
