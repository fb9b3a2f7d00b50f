"""Passes over a text of word ids, in which `END` follows each document.

`ABSENT` stands for a pruned word, and keeps its neighbours apart. So does `GAP`, which stands for a
phrase boundary. Passes that change the text do so in place, and return its new length.
"""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Ids
from wordkiln.jit.byte_runs import eight_bytes
from wordkiln.jit.decorators import kernel
from wordkiln.jit.simd import prefetch
from wordkiln.jit.strings import END

GAP = -3

_AHEAD = 16


def tally(ids: Ids, words: int) -> tuple[Counts, Counts]:
    """Return each word's count and its document frequency."""
    rows = np.zeros((words, 3), np.int64)
    add_tally(ids, rows, 0)
    return rows[:, 0].copy(), rows[:, 1].copy()


@kernel
def add_tally(ids: Ids, rows: Counts, documents: int) -> int:
    """Add a chunk's counts to `rows`, and return `documents` plus the documents that end in it.

    A word's row has its count, its document frequency, and its latest document, counted from 1.
    """
    document = documents + 1
    for word in ids:
        if word >= 0:
            row = np.uint64(word)
            rows[row, 0] += 1
            rows[row, 1] += rows[row, 2] != document
            rows[row, 2] = document
        document += word == END
    return document - 1


@kernel
def add_rows(totals: Counts, ids: Ids, rows: Counts) -> None:
    for at in range(len(ids)):
        if at + _AHEAD < len(ids):
            prefetch(totals, ids[at + _AHEAD] * rows.shape[1])
        if ids[at] >= 0:
            for column in range(rows.shape[1]):
                totals[ids[at], column] += rows[at, column]


@kernel
def leading_bytes(source: Bytes, starts: Counts, ends: Counts, keys: Counts) -> None:
    """The first eight bytes of each span, as little-endian numbers."""
    for item in range(len(starts)):
        keys[item] = eight_bytes(source, starts[item], ends[item])


@kernel
def renumber(ids: Ids, new_ids: Ids) -> None:
    for at in range(len(ids)):
        if ids[at] >= 0:
            ids[at] = new_ids[np.uint64(ids[at])]


@kernel
def compact(ids: Ids, keep_empty: bool, previous: int) -> tuple[int, int]:
    """Remove gaps, pruned words and, unless `keep_empty`, documents that never had a word.

    `previous` is the last id before this chunk that was no gap. Return the new length, and the
    `previous` of the next chunk.
    """
    size = 0
    for word in ids:
        ids[np.uint64(size)] = word
        size += (word >= 0) | ((word == END) & (keep_empty | (previous != END)))
        previous = previous if word == GAP else word
    return size, previous


@kernel
def pair_keys(ids: Ids, eligible: Counts, part: int, parts: int) -> Counts:
    """`first << 32 | second` for eligible neighbours, in one of `parts` disjoint sets of pairs."""
    keys = np.empty(len(ids), np.int64)
    size = 0
    for at in range(len(ids) - 1):
        first, second = np.int64(ids[at]), np.int64(ids[at + 1])
        if first >= 0 and second >= 0 and (parts == 1 or (first + second) % parts == part):
            keys[size] = first << 32 | second
            size += eligible[first] and eligible[second]
    return keys[:size]


@kernel
def merge_counts(
    keys: Counts, counts: Counts, more_keys: Counts, more_counts: Counts
) -> tuple[Counts, Counts]:
    """Add two tallies whose keys are sorted."""
    merged_keys = np.empty(len(keys) + len(more_keys), np.int64)
    merged_counts = np.empty(len(merged_keys), np.int64)
    left = right = size = 0
    while left < len(keys) or right < len(more_keys):
        from_left = right == len(more_keys) or (left < len(keys) and keys[left] <= more_keys[right])
        key = keys[left] if from_left else more_keys[right]
        from_right = right < len(more_keys) and more_keys[right] == key
        merged_keys[size] = key
        merged_counts[size] = (counts[left] if from_left else 0) + (
            more_counts[right] if from_right else 0
        )
        left, right, size = left + from_left, right + from_right, size + 1
    return merged_keys[:size], merged_counts[:size]


@kernel
def join_pairs(ids: Ids, starts: Counts, seconds: Ids, joined: Ids) -> int:
    """Join listed neighbours from left to right, each word at most once.

    Word w is joined to each of the sorted `seconds[starts[w]:starts[w + 1]]`, giving `joined`.
    """
    at = size = 0
    while at < len(ids):
        word = ids[at]
        at += 1
        if word >= 0 and at < len(ids):
            low, high = starts[word], starts[word + 1]
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if seconds[middle] <= ids[at] else (low, middle)
            if low < high and seconds[low] == ids[at]:
                word = joined[low]
                at += 1
        ids[size] = word
        size += 1
    return size
