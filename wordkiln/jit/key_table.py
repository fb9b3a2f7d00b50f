"""A hash table that numbers 64-bit keys, in one array that can be stored and mapped.

A slot is 0, or holds the top 40 bits of a key above its number plus 1. Probing is linear, and at
most half of the slots are full. The keys are hashes already, and are part of the stored format.
"""

import numpy as np

from wordkiln.jit.arrays import Counts, Ids
from wordkiln.jit.decorators import inline, kernel

NUMBER_MASK = (1 << 24) - 1
MAX_KEYS = NUMBER_MASK - 1

_MIXER = 0x2545F4914F6CDD1D


@inline
def extend_key(key: int, item: int) -> int:
    """Return a sequence's key after appending `item`. The empty sequence has the key 0."""
    key = (key + item + 2) * _MIXER
    return key ^ (key >> 29 & 0x7FFFFFFFF)


@inline
def home_slot(slots: Counts, key: int) -> int:
    return key & (len(slots) - 1)


@inline
def find_key(slots: Counts, key: int) -> int:
    """The key's number, or -1."""
    slot = home_slot(slots, key)
    while True:
        held = slots[np.uint64(slot)]
        if held == 0 or (held ^ key) >> 24 == 0:
            return int(held & NUMBER_MASK) - 1
        slot = (slot + 1) & (len(slots) - 1)


@kernel
def find_keys(slots: Counts, keys: Counts) -> Ids:
    numbers = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        numbers[at] = find_key(slots, keys[at])
    return numbers


@kernel
def number_keys(keys: Counts) -> Counts:
    """Return a table that maps each of at most `MAX_KEYS` distinct keys to its index."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    slots = np.zeros(size, np.int64)
    for number in range(len(keys)):
        slot = home_slot(slots, keys[number])
        while slots[slot]:
            slot = (slot + 1) & (size - 1)
        slots[slot] = keys[number] & ~NUMBER_MASK | (number + 1)
    return slots
