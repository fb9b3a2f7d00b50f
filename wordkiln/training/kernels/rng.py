"""Random numbers from SplitMix64. The state is a one-element uint64 array, passed in."""

import numpy as np

from wordkiln.jit.arrays import Array
from wordkiln.jit.decorators import inline


@inline
def draw(state: Array) -> np.uint64:
    """Return 64 random bits."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits: np.uint64 = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def scale(bits: np.uint64, limit: int) -> int:
    """A number from 0 to `limit` - 1, chosen by the high 32 of some random bits."""
    return int(np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)))


@inline
def draw_below(state: Array, limit: int) -> int:
    return scale(draw(state), limit)


@inline
def lcg_step(bits: np.uint64) -> np.uint64:
    """Step Knuth's linear congruential generator. It is fast, but only its high bits are random."""
    return bits * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
