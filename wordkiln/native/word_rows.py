"""Finding many words in a stored vocabulary, whose layout `vectors.vocabulary` describes.

Most words fit in eight bytes, so they are hashed and compared eight bytes at a time: a loop over
single bytes would end at a place that the processor cannot predict.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from wordkiln.arrays import Array, Bytes, Counts, Ids
from wordkiln.native.jit import inline, kernel
from wordkiln.native.simd import intrinsic, peek
from wordkiln.native.strings import ABSENT, END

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
    _fill(rows, words, source, starts, ends)
    return rows


@inline
def _fill(rows: Ids, words: Words, source: Bytes, starts: Counts, ends: Counts) -> None:
    """A lookup is a chain of four reads from memory. Each is begun for a block of words before the
    next is needed, so that their waits overlap."""
    text, bounds, bucket_starts, members = words
    for first in range(0, len(starts), _WORDS_AT_ONCE):
        block = range(np.uint64(first), np.uint64(min(first + _WORDS_AT_ONCE, len(starts))))
        for item in block:
            code = np.uint32(_crc32(source, starts[item], ends[item]))
            rows[item] = code % np.uint32(len(members) + 1)
            peek(bucket_starts, rows[item])
        for item in block:
            peek(members, bucket_starts[np.uint32(rows[item])])
        for stage in range(2 if len(members) else 0):
            for item in block:
                for later in range(2):  # Few buckets hold more than two words.
                    place = min(bucket_starts[np.uint32(rows[item])] + later, len(members) - 1)
                    row = members[np.uint64(place)]
                    if stage:
                        peek(text, bounds[np.uint32(row)])
                    else:
                        peek(bounds, row)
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
            difference = done = 0
            while done < end - start:
                size = min(8, end - start - done)
                different = _eight_bytes(source, start + done) ^ _eight_bytes(text, first + done)
                difference |= different << (64 - 8 * size)
                done += size
            if not difference:
                return int(row)
    return ABSENT


@inline
def _crc32(source: Bytes, start: int, end: int) -> int:
    """zlib's. A short piece is shifted up, and the zeros that come before it add nothing."""
    state = _ONES
    while start < end:
        size = min(8, end - start)
        piece = (_eight_bytes(source, start) ^ state) << (64 - 8 * size)
        state = state >> (8 * size - 1) >> 1
        for place in range(8):
            state ^= _CRC[7 - place, piece >> (8 * place) & 0xFF]
        start += size
    return state ^ _ONES


@inline
def _eight_bytes(source: Bytes, at: int) -> int:
    """The bytes from `at` as a little-endian number, with zeros for those past the end."""
    if at + 8 <= len(source):
        return int(_load_int64(source, at))
    number = 0
    for place in range(len(source) - at):
        number |= int(np.int64(source[at + place])) << (8 * place)
    return number


@intrinsic
def _load_int64(_: Any, source: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return types.int64(source, types.intp), emit
