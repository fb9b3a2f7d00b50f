"""String interning: giving each new string the next id, in a hash table that is never stored.

The table has the layout that `strings` describes, but a faster hash, which may change between
releases.
"""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Ids
from wordkiln.jit.byte_runs import eight_bytes
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import prefetch_read
from wordkiln.jit.strings import END, Table, append_token

_LOW = 0xFFFFFFFF
_MIXER = 0x2545F4914F6CDD1D
_STRINGS_AT_ONCE = 64
_SHORT_BYTES = 11
# A table with at most this many slots fits in the CPU cache.
_CACHED_SLOTS = 1 << 17


@inline
def _hash(source: Bytes, start: int, end: int) -> int:
    """Return a 31-bit hash. The first sixteen bytes are hashed without a branch."""
    state: int = (eight_bytes(source, start, end) + end - start) * _MIXER
    at = start + 8
    while True:
        state = (state ^ (state >> 29 & 0x7FFFFFFFF) ^ eight_bytes(source, at, end)) * _MIXER
        at += 8
        if at >= end:
            return int(state >> 33 & 0x7FFFFFFF)


@inline
def _equal(text: Bytes, first: int, last: int, source: Bytes, start: int, end: int) -> bool:
    """Return whether `text[first:last]` equals `source[start:end]`."""
    difference: int = (last - first) ^ (end - start)
    difference |= eight_bytes(text, first, last) ^ eight_bytes(source, start, end)
    while True:
        first, start = first + 8, start + 8
        difference |= eight_bytes(text, first, last) ^ eight_bytes(source, start, end)
        if start + 8 >= end:
            return not difference


@kernel
def intern(
    table: Table, size: int, source: Bytes, starts: Counts, ends: Counts, ids: Ids
) -> tuple[int, int]:
    """Fill `ids`, adding new strings until the table is full. Return the ids filled and its size.

    A lookup is a chain of three memory reads. Each read is prefetched for a batch of strings, so
    that the cache misses overlap. Until then, `ids` holds the strings' hashes.
    """
    text, bounds, slots = table
    mask = len(slots) - 1
    for first in range(0, len(starts), _STRINGS_AT_ONCE):
        run = range(np.uint64(first), np.uint64(min(first + _STRINGS_AT_ONCE, len(starts))))
        for item in run:
            ids[item] = _hash(source, starts[item], ends[item])
            prefetch_read(slots, ids[item] & mask)
        if mask >= _CACHED_SLOTS:
            for item in run:
                held = slots[np.uint64(ids[item] & mask)]
                prefetch_read(bounds, (held & _LOW) * (held >> 32 == ids[item]))
            for item in run:
                held = slots[np.uint64(ids[item] & mask)]
                prefetch_read(
                    text, bounds[np.uint64((held & _LOW) * (held >> 32 == ids[item]))] - 8
                )
        for item in run:
            start, end, code = starts[item], ends[item], np.int64(ids[item])
            slot, entry = code & mask, END
            while start < end:
                held = slots[np.uint64(slot)]
                if not held:
                    if size + 1 == len(bounds) or bounds[size] + end - start >= len(text):
                        return int(np.int64(item)), size
                    bounds[size + 1] = append_token(source, start, end, text, bounds[size])
                    entry, size = size, size + 1
                    slots[np.uint64(slot)] = code << 32 | size
                    break
                entry = (held & _LOW) - 1
                if held >> 32 == code and _equal(
                    text, bounds[np.uint64(entry)], bounds[held & _LOW] - 1, source, start, end
                ):
                    break
                slot = (slot + 1) & mask
            ids[item] = entry
    return len(starts), size


@kernel
def rehash(slots: Counts, larger: Counts) -> None:
    for held in slots:
        if held:
            slot = (held >> 32) & (len(larger) - 1)
            while larger[slot]:
                slot = (slot + 1) & (len(larger) - 1)
            larger[slot] = held


@kernel
def drop_repeats(source: Bytes, starts: Counts, ends: Counts, recent: Counts, places: Ids) -> int:
    """Remove most repeats of short strings from the spans, in place, and return how many are left.

    `places` gets each original span's new index. `recent` starts as zeros. Each pair of numbers in
    it holds a whole string, its length and its index, so that the loop needs no branch.
    """
    mask, size = len(recent) - 2, 0
    for item in range(len(starts)):
        start, end = starts[item], ends[item]
        head = eight_bytes(source, start, end)
        tail = eight_bytes(source, start + 8, end) << 8 | (end - start + 1)
        slot = np.uint64((head ^ tail) * _MIXER >> 40 & mask)
        held = recent[slot + np.uint64(1)]
        is_short = end - start <= _SHORT_BYTES
        is_new = (recent[slot] ^ head | (held >> 32 & _LOW) ^ tail) != 0
        place = size if is_new | (not is_short) else held & _LOW
        recent[slot], recent[slot + np.uint64(1)] = head, tail * is_short << 32 | place
        starts[np.uint64(size)], ends[np.uint64(size)], places[item] = start, end, place
        size += place == size
    return size
