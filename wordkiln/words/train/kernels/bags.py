"""Input vectors. A word is the mean of a bag of rows: its own, and under fastText its n-grams'.

A word's vector is composed once, as it enters the window, and trained in a small ring of rows that
stays in the cache. When it leaves, its change is added to every row of its bag, which moves their
mean by just that change.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.training.kernels.rows import add_row, prefetch_row, set_row
from wordkiln.training.kernels.widths import width_of


class Inputs(NamedTuple):
    """Word w's bag is the rows `members[starts[w]:starts[w + 1]]`; with no members, row w."""

    rows: Floats
    starts: Counts = np.zeros(0, np.int64)
    members: Ids = np.zeros(0, np.int32)
    inherited: int = 0
    """The number of leading rows that come from a base version."""
    rate_scale: float = 1.0
    """The multiple of each update that the inherited rows take."""


@inline
def _bag(inputs: Inputs, word: int) -> tuple[int, int]:
    """Return a word's range of members. Without n-grams, the shortcut saves two cache misses."""
    if len(inputs.members) == 0:
        return word, word + 1
    return inputs.starts[word], inputs.starts[word + 1]


@inline
def _member(inputs: Inputs, at: int) -> int:
    return int(inputs.members[np.uintp(at)]) if len(inputs.members) else at


@inline
def prefetch_bag(inputs: Inputs, word: int) -> None:
    start, end = _bag(inputs, word)
    for at in range(start, end):
        prefetch_row(inputs.rows, _member(inputs, at) * width_of(inputs.rows))


@inline
def compose(inputs: Inputs, word: int, target: Floats, offset: int) -> None:
    """Write a word's vector to a row of `target`."""
    start, end = _bag(inputs, word)
    share, width = 1 / (end - start), width_of(inputs.rows)
    set_row(target, offset, share, inputs.rows, _member(inputs, start) * width)
    for at in range(start + 1, end):
        add_row(target, offset, share, inputs.rows, _member(inputs, at) * width)


@inline
def spread(inputs: Inputs, word: int, factor: float, changes: Floats, offset: int) -> None:
    """Add a multiple of a row of `changes` to every row in a word's bag."""
    start, end = _bag(inputs, word)
    for at in range(start, end):
        row = _member(inputs, at)
        rate_scale = inputs.rate_scale if row < inputs.inherited else 1.0
        add_row(inputs.rows, row * width_of(inputs.rows), factor * rate_scale, changes, offset)


@kernel
def compose_all(inputs: Inputs, vectors: Floats) -> None:
    for word in range(len(vectors)):
        compose(inputs, word, vectors, word * width_of(vectors))
