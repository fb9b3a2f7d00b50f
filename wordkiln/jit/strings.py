"""A hash table of UTF-8 strings in three arrays, which can be stored and mapped.

String `i` is `text[bounds[i]:bounds[i + 1] - 1]`, and a `SEPARATOR` follows it. A slot is 0, or
holds a string's 31-bit hash above `i + 1`. Probing is linear, and at most half the slots are full.
The hash is part of the stored format.
"""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Ids
from wordkiln.jit.byte_runs import RUN_BYTES, byte_mask, lowest_bit
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import count_bits, prefetch

Table = tuple[Bytes, Counts, Counts]
"""`text`, `bounds` and `slots`."""

SEPARATOR = 0x1F
END = -1
"""The id of the empty string, which ends a document."""
ABSENT = -2

_LOW = 0xFFFFFFFF
_FNV_PRIME = 0x100000001B3
_MIXER = 0x2545F4914F6CDD1D
_AHEAD = 16


@inline
def copy_bytes(source: Bytes, start: int, end: int, target: Bytes, size: int) -> int:
    """Append to `target[:size]`, and return its new size."""
    for offset in range(end - start):
        target[np.uint64(size + offset)] = source[np.uint64(start + offset)]
    return size + end - start


@inline
def append_token(source: Bytes, start: int, end: int, target: Bytes, size: int) -> int:
    size = copy_bytes(source, start, end, target, size)
    target[size] = SEPARATOR
    return size + 1


@inline
def _hash(source: Bytes, start: int, end: int) -> int:
    state = end - start
    for at in range(start, end):
        state = (state ^ source[np.uint64(at)]) * _FNV_PRIME
    return ((state * _MIXER) >> 33) & 0x7FFFFFFF


@inline
def _probe(table: Table, source: Bytes, start: int, end: int, code: int) -> int:
    """Return the slot that holds a string, or the free slot where the string belongs."""
    text, bounds, slots = table
    slot = code & (len(slots) - 1)
    while slots[slot]:
        if slots[slot] >> 32 == code:
            entry = (slots[slot] & _LOW) - 1
            first = bounds[entry]
            if bounds[entry + 1] - 1 - first == end - start:
                difference = 0
                for offset in range(end - start):
                    difference |= (
                        text[np.uint64(first + offset)] ^ source[np.uint64(start + offset)]
                    )
                if difference == 0:
                    break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inline
def find(table: Table, source: Bytes, start: int, end: int) -> int:
    """The id of `source[start:end]`."""
    if start == end:
        return END
    held = table[2][_probe(table, source, start, end, _hash(source, start, end))]
    return int(held & _LOW) - 1 if held else ABSENT


@kernel
def find_all(table: Table, source: Bytes, starts: Counts, ends: Counts) -> Ids:
    ids = np.empty(len(starts), np.int32)
    for item in range(len(starts)):
        ids[item] = find(table, source, starts[item], ends[item])
    return ids


@kernel
def fill_slots(table: Table, codes: Ids) -> None:
    """Insert the table's distinct strings into its empty slots. `codes` is scratch for hashes."""
    text, bounds, slots = table
    mask = len(slots) - 1
    for entry in range(len(codes)):
        codes[entry] = _hash(text, bounds[entry], bounds[entry + 1] - 1)
    for entry in range(len(codes)):
        if entry + _AHEAD < len(codes):
            prefetch(slots, codes[entry + _AHEAD] & mask)
        slot = codes[entry] & mask
        while slots[slot]:
            slot = (slot + 1) & mask
        slots[slot] = np.int64(codes[entry]) << 32 | (entry + 1)


@kernel
def split_stream(stream: Bytes) -> tuple[Counts, Counts]:
    """Return where each string of a stream starts and ends. A separator follows every string."""
    count = 0
    for at in range(0, len(stream), RUN_BYTES):
        count += count_bits(byte_mask(stream, at, SEPARATOR))
    starts, ends = np.empty(count, np.int64), np.empty(count, np.int64)
    item = start = 0
    for at in range(0, len(stream), RUN_BYTES):
        places = byte_mask(stream, at, SEPARATOR)
        while places:
            end = at + lowest_bit(places)
            starts[np.uint64(item)], ends[np.uint64(item)] = start, end
            item, start, places = item + 1, end + 1, places & (places - 1)
    return starts, ends


@kernel
def join_spans(source: Bytes, starts: Counts, ends: Counts) -> Bytes:
    """Return a stream of any spans of `source`. This is the inverse of `split_stream`."""
    size = 0
    for item in range(len(starts)):
        size += ends[item] - starts[item] + 1
    stream = np.empty(size, np.uint8)
    size = 0
    for item in range(len(starts)):
        size = append_token(source, starts[item], ends[item], stream, size)
    return stream


@kernel
def join_entries(table: Table, ids: Counts) -> Bytes:
    """Return a stream of the table's strings with the given ids."""
    text, bounds, _ = table
    size = 0
    for entry in ids:
        size += bounds[entry + 1] - bounds[entry]
    stream = np.empty(size, np.uint8)
    size = 0
    for entry in ids:
        size = copy_bytes(text, bounds[entry], bounds[entry + 1], stream, size)
    return stream
