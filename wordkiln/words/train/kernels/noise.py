"""Noise words for negative sampling."""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import prefetch_read
from wordkiln.training.kernels.rng import draw, scale


def noise_shares(counts: Counts, exponent: float) -> Array:
    """Return each word's probability of being drawn. It is 0 for a word that is not in the text."""
    weights = np.maximum(counts, 1) ** float(exponent) * (counts > 0)
    shares: Array = weights / weights.sum()
    return shares


@kernel
def alias_table(weights: Array) -> Array:
    """Walker's table, which draws an index in proportion to its weight in constant time.

    Slot i gives i if 32 random bits are below `table[i, 0]`, and otherwise `table[i, 1]`.
    """
    size = len(weights)
    share = weights * (size / sum(weights))
    table = np.empty((size, 2), np.uint32)
    # Slots with less than a full share wait at the front, and those with more at the back.
    waiting = np.empty(size, np.int64)
    small, large = 0, size
    for slot in range(size):
        table[slot, 0], table[slot, 1] = 0, slot
        if share[slot] < 1:
            waiting[small] = slot
            small += 1
        else:
            large -= 1
            waiting[large] = slot
    while small > 0 and large < size:
        slot, donor = waiting[small - 1], waiting[large]
        table[slot, 0], table[slot, 1] = share[slot] * (2**32 - 1), donor
        share[donor] -= 1 - share[slot]
        if share[donor] < 1:
            waiting[small - 1] = donor
            large += 1
        else:
            small -= 1
    return table


@inline
def start_draw(table: Array, state: Array) -> np.uint64:
    """Draw the random bits for a noise word, and prefetch the slot that `finish_draw` will read."""
    bits = draw(state)
    prefetch_read(table, 2 * scale(bits, len(table)))
    return bits


@inline
def finish_draw(table: Array, bits: np.uint64) -> int:
    slot = scale(bits, len(table))
    alias = int(table[np.uintp(slot), 1])
    is_own = int(np.uint32(bits) < table[np.uintp(slot), 0])
    return alias + (slot - alias) * is_own  # A branch here could not be predicted.


@inline
def draw_noise(table: Array, state: Array, words: Counts | Ids) -> None:
    """Fill `words` with noise words."""
    for i in range(len(words)):
        words[i] = finish_draw(table, draw(state))
