"""The terms of a sparse model, as overlapping spans of a stream. An empty span ends a document."""

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.jit.strings import END, SEPARATOR

_SPACE = 0x20


@kernel
def word_ngrams(
    stream: Bytes, starts: Counts, ends: Counts, shortest: int, longest: int
) -> tuple[Counts, Counts]:
    """Return the spans of word n-grams. The stream's separators are overwritten with spaces."""
    term_starts = np.empty(len(starts) * (longest - shortest + 1), np.int64)
    term_ends = np.empty(len(term_starts), np.int64)
    count = first = 0
    for last in range(len(starts)):
        stream[ends[last]] = _SPACE
        if starts[last] == ends[last]:
            term_starts[count] = term_ends[count] = 0
            count, first = count + 1, last + 1
        for length in range(shortest, min(longest, last - first + 1) + 1):
            term_starts[count], term_ends[count] = starts[last - length + 1], ends[last]
            count += 1
    return term_starts[:count], term_ends[:count]


@kernel
def char_ngrams(
    stream: Bytes, shortest: int, longest: int, keep_short: bool
) -> tuple[Counts, Counts]:
    """Return the spans of tokens' character n-grams; with `keep_short`, of shorter tokens too."""
    starts = np.empty(len(stream) * (longest - shortest + 1), np.int64)
    ends = np.empty(len(starts), np.int64)
    recent = np.empty(longest, np.int64)  # where the last characters start, as a ring
    count = seen = token = 0
    for at in range(len(stream)):
        if stream[at] & 0xC0 == 0x80:
            continue
        for length in range(shortest, min(longest, seen) + 1):
            starts[count], ends[count] = recent[(seen - length) % longest], at
            count += 1
        if stream[at] != SEPARATOR:
            recent[seen % longest] = at
            seen += 1
            continue
        if seen == 0 or (keep_short and seen < shortest):
            starts[count], ends[count] = token, at
            count += 1
        seen, token = 0, at + 1
    return starts[:count], ends[:count]


@kernel
def count_columns(ids: Ids) -> tuple[Counts, Array, int]:
    """Return a text's columns, their counts and its length in terms, from its sorted term ids."""
    columns, counts = np.empty(len(ids), np.int64), np.zeros(len(ids), np.float64)
    size = length = 0
    for column in ids:
        length += column != END
        if column >= 0:
            size += size == 0 or columns[size - 1] != column
            columns[size - 1] = column
            counts[size - 1] += 1
    return columns[:size], counts[:size], length
