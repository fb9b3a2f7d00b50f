"""Looking up many words in a stored vocabulary, whose layout `text.vocabulary` describes."""

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Ids
from wordkiln.jit.byte_runs import eight_bytes
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import prefetch_read
from wordkiln.jit.strings import ABSENT, END

Words = tuple[Bytes, Counts, Counts, Ids]
"""A vocabulary's text, bounds, bucket starts and bucket members."""

_ONES = 0xFFFFFFFF
_WORDS_AT_ONCE = 128


def _crc_tables() -> Array:
    """Row n says what a byte adds to a CRC-32 when n more bytes follow it."""
    tables, state = np.empty((8, 256), np.uint32), np.arange(256, dtype=np.uint32)
    for table in tables:
        for _ in range(8):
            state = (state >> 1) ^ (state & 1) * np.uint32(0xEDB88320)
        table[:] = state
    return tables


_CRC = _crc_tables()


@kernel
def find_rows(words: Words, source: Bytes, starts: Counts, ends: Counts) -> Ids:
    """The row of each span of `source`: `ABSENT` if it has none, and `END` if it is empty."""
    rows = np.empty(len(starts), np.int32)
    fill_rows(rows, words, source, starts, ends)
    return rows


@kernel
def checksums(text: Bytes, bounds: Counts) -> Counts:
    """The CRC-32 of each of a vocabulary's words."""
    codes = np.empty(len(bounds) - 1, np.int64)
    for word in range(len(codes)):
        codes[word] = _crc32(text, bounds[word], bounds[word + 1])
    return codes


@inline
def fill_rows(rows: Ids, words: Words, source: Bytes, starts: Counts, ends: Counts) -> None:
    """Fill `rows`. A lookup is a chain of four memory reads; each read is prefetched for a block of
    words, so that the cache misses overlap."""
    text, bounds, bucket_starts, members = words
    for first in range(0, len(starts), _WORDS_AT_ONCE):
        block = range(np.uint64(first), np.uint64(min(first + _WORDS_AT_ONCE, len(starts))))
        for item in block:
            code = np.uint32(_crc32(source, starts[item], ends[item]))
            rows[item] = code % np.uint32(len(members) + 1)
            prefetch_read(bucket_starts, rows[item])
        for item in block:
            prefetch_read(members, bucket_starts[np.uint32(rows[item])])
        for stage in range(2 if len(members) else 0):
            for item in block:
                for later in range(2):  # Few buckets hold more than two words.
                    place = min(bucket_starts[np.uint32(rows[item])] + later, len(members) - 1)
                    row = members[np.uint64(place)]
                    if stage:
                        prefetch_read(text, bounds[np.uint32(row)])
                    else:
                        prefetch_read(bounds, row)
        for item in block:
            rows[item] = _find(words, rows[item], source, starts[item], ends[item])


@inline
def _find(words: Words, bucket: int, source: Bytes, start: int, end: int) -> int:
    text, bounds, bucket_starts, members = words
    if start == end:
        return END
    for place in range(bucket_starts[np.uint32(bucket)], bucket_starts[np.uint32(bucket + 1)]):
        row = members[np.uint64(place)]
        first = bounds[np.uint32(row)]
        if bounds[np.uint32(row + 1)] - first == end - start:
            difference, last = 0, first + end - start
            for done in range(0, end - start, 8):
                wanted = eight_bytes(source, start + done, end)
                difference |= wanted ^ eight_bytes(text, first + done, last)
            if not difference:
                return int(row)
    return ABSENT


@inline
def _crc32(source: Bytes, start: int, end: int) -> int:
    """Return zlib's CRC-32. A short chunk is shifted up, since leading zeros add nothing."""
    state = _ONES
    while start < end:
        size = min(8, end - start)
        chunk = (eight_bytes(source, start, end) ^ state) << (64 - 8 * size)
        state = state >> (8 * size - 1) >> 1
        for place in range(8):
            state ^= _CRC[7 - place, chunk >> (8 * place) & 0xFF]
        start += size
    return state ^ _ONES
