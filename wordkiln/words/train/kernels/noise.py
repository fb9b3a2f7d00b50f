"""Noise words for negative sampling."""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import peek
from wordkiln.training.kernels.draws import draw, scale


def noise_shares(counts: Counts, exponent: float) -> Array:
    """Each word's chance of being drawn. A word that is not in the text has none."""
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
    poor, rich = 0, size
    for slot in range(size):
        table[slot, 0], table[slot, 1] = 0, slot
        if share[slot] < 1:
            waiting[poor] = slot
            poor += 1
        else:
            rich -= 1
            waiting[rich] = slot
    while poor > 0 and rich < size:
        slot, donor = waiting[poor - 1], waiting[rich]
        table[slot, 0], table[slot, 1] = share[slot] * (2**32 - 1), donor
        share[donor] -= 1 - share[slot]
        if share[donor] < 1:
            waiting[poor - 1] = donor
            rich += 1
        else:
            poor -= 1
    return table


@inline
def draw_ticket(table: Array, state: Array) -> np.uint64:
    """Random bits that stand for a noise word. Its slot is fetched, so redeem them later."""
    ticket = draw(state)
    peek(table, 2 * scale(ticket, len(table)))
    return ticket


@inline
def redeem(table: Array, ticket: np.uint64) -> int:
    slot = scale(ticket, len(table))
    alias = int(table[np.uintp(slot), 1])
    is_own = int(np.uint32(ticket) < table[np.uintp(slot), 0])
    return alias + (slot - alias) * is_own  # A branch here could not be predicted.


@inline
def draw_noise(table: Array, state: Array, words: Counts | Ids) -> None:
    """Fill `words` with noise words."""
    for i in range(len(words)):
        words[i] = redeem(table, draw(state))
