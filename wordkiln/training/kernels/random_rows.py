"""Random starting rows that depend on a word's spelling, and not on its place in the vocabulary.

Training never erases all of a row's initial value, least of all on a small corpus. If a word starts
the same in every run, a model that is retrained on more text can be aligned to the one before.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from xxhash import xxh3_64_intdigest

from wordkiln.jit.arrays import Array, Floats
from wordkiln.jit.decorators import kernel
from wordkiln.training.kernels.rng import draw

_ROWS_AT_ONCE = 4096


def word_keys(words: Sequence[str]) -> Array:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))


def add_noise(
    rows: Floats, dim: int, keys: Array, bound: float, seed: int, threads: int = 1
) -> None:
    """Add uniform noise within ±bound to each row's first `dim` numbers, seeded by its key."""
    states = keys.astype(np.uint64) ^ np.random.SeedSequence(seed).generate_state(1, np.uint64)

    def add(start: int) -> None:
        block = slice(start, start + _ROWS_AT_ONCE)
        _add_uniform(rows[block], dim, states[block], np.float32(bound))

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(add, range(0, len(rows), _ROWS_AT_ONCE)))


@kernel
def _add_uniform(rows: Floats, dim: int, states: Array, bound: np.float32) -> None:
    step = bound / np.float32(2**31)
    for row in range(len(rows)):
        state = states[row : row + 1]
        for column in range(dim):
            rows[row, column] += step * np.float32(np.int64(draw(state)) >> 32)
