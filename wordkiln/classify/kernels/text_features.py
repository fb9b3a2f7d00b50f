"""Extracting a classifier's terms from word ids, in which `END` follows each text.

The start and the end of a text count as words in its n-grams, so a text of w words has w + 1 pairs.
"""

import math

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.key_table import extend_key
from wordkiln.jit.strings import END

UNKNOWN = 0
"""The key of every word n-gram that holds an unknown word."""

# Only this many bytes of a word are split into character n-grams.
_MAX_WORD_BYTES = 64
_EDGE = 0x20


@kernel
def word_ngram_keys(ids: Ids, words: int, length: int) -> Counts:
    """Return the key of the n-gram that ends at each position. Ids from `words` up are unknown.

    An n-gram that would reach back past the start of its text is truncated at one `END`.
    """
    keys = np.empty(len(ids), np.int64)
    for at in range(len(ids)):
        key, known = extend_key(length, ids[at]), ids[at] < words
        for back in range(1, length):
            word = ids[at - back] if at >= back else END
            key, known = extend_key(key, word), known and word < words
            if word == END:
                break
        keys[at] = key if known else UNKNOWN
    return keys


@kernel
def char_ngram_keys(
    source: Bytes, starts: Counts, ends: Counts, shortest: int, longest: int
) -> tuple[Counts, Counts]:
    """Return `bounds` and `keys`: word w's n-grams are `keys[bounds[w]:bounds[w + 1]]`.

    A word has a space on each side. A word of one character has no n-grams.
    """
    room = 0
    for word in range(len(starts)):
        room += min(ends[word] - starts[word], _MAX_WORD_BYTES) + 2
    bounds = np.zeros(len(starts) + 1, np.int64)
    keys = np.empty(room * (longest - shortest + 1), np.int64)
    characters = np.full(_MAX_WORD_BYTES + 2, _EDGE, np.int64)
    size = 0
    for word in range(len(starts)):
        count = 1
        for at in range(starts[word], min(ends[word], starts[word] + _MAX_WORD_BYTES)):
            if source[at] & 0xC0 == 0x80:
                characters[count - 1] = characters[count - 1] << 8 | source[at]
            else:
                characters[count] = source[at]
                count += 1
        characters[count] = _EDGE
        for first in range(count + 1 if count > 2 else 0):
            key = 0
            for length in range(1, min(longest, count + 1 - first) + 1):
                key = extend_key(key, characters[first + length - 1])
                if length >= shortest:
                    keys[size] = key
                    size += 1
        bounds[word + 1] = size
    return bounds, keys[:size]


@inline
def _count(term: int, seen: Counts, first: int, terms: Ids, counts: Floats, size: int) -> int:
    """Count a term in the row `terms[first:size]`, and return the row's new end.

    `seen` is a hash table of indices into `terms`. A slot with an index below `first` is free.
    """
    slot = (term * 0x9E3779B1 >> 12) & (len(seen) - 1)
    while seen[np.uint64(slot)] >= first:
        at = np.uint64(seen[np.uint64(slot)])
        if terms[at] == term:
            counts[at] += np.float32(1)
            return size
        slot = (slot + 1) & (len(seen) - 1)
    seen[np.uint64(slot)] = size
    terms[np.uint64(size)], counts[np.uint64(size)] = term, 1
    return size + 1


@kernel
def count_terms(
    ids: Ids, ends: Counts, ngrams: Ids, first_word: int
) -> tuple[Counts, Ids, Floats, Floats]:
    """Return each text's distinct terms, their counts, and its number of unknown n-grams.

    `ends` has the position of each `END`. Each row of `ngrams` has the term that ends at each
    position, or -1. Word w is the term `first_word + w`.
    """
    kinds, slots, start = len(ngrams) + 1, 1024, 0
    for end in ends:
        while slots < 4 * kinds * (end + 1 - start):
            slots *= 2
        start = end + 1
    seen = np.full(slots, -1, np.int64)
    bounds, unknown = np.zeros(len(ends) + 1, np.int64), np.zeros(len(ends), np.float32)
    terms, counts = np.empty(kinds * len(ids), np.int32), np.empty(kinds * len(ids), np.float32)
    size = start = 0
    for row, end in enumerate(ends):
        first, missed = size, 0
        for at in range(start, end):
            size = _count(first_word + ids[at], seen, first, terms, counts, size)
        for kind in range(len(ngrams) if end > start else 0):
            for at in range(start, end + 1):
                if ngrams[kind, at] < 0:
                    missed += 1
                else:
                    size = _count(ngrams[kind, at], seen, first, terms, counts, size)
        bounds[row + 1], unknown[row], start = size, missed, end + 1
    return bounds, terms[:size], counts[:size], unknown


@kernel
def weigh_terms(
    bounds: Counts, terms: Ids, values: Floats, unknown: Floats, idf: Floats, new_idf: Floats
) -> None:
    """Turn counts into (1 + ln count) idf, and scale each row to length 1.

    Terms past the end of `idf` are in `new_idf`. `unknown` is the squared norm of each row's
    out-of-vocabulary terms, so that a text of mostly unknown terms gets small values.
    """
    for row in range(len(unknown)):
        square = unknown[row]
        for at in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            term = terms[at]
            value = idf[np.uint64(term)] if term < len(idf) else new_idf[term - len(idf)]
            if values[at] > 1:
                value *= np.float32(1 + math.log(values[at]))
            values[at] = value
            square += value * value
        scale = np.float32(1) / np.sqrt(square)
        for at in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            values[at] *= scale
