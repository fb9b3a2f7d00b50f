"""What each fast loss asks of the output rows when a word is to be predicted.

Negative sampling says yes to the word and no to some noise words. Hierarchical softmax says yes
or no at each turn on the word's path down the Huffman tree.
"""

from typing import NamedTuple

import numpy as np

from trainer.kernels.huffman import Tree
from trainer.kernels.logistic import Batch
from trainer.kernels.noise import draw_noise
from trainer.kernels.rows import prefetch_row
from trainer.kernels.widths import width_of
from wordkiln.arrays import Array, Counts, Floats
from wordkiln.native.jit import inline

# Rows of noise words are fetched this many draws before they are needed.
_NOISE_LEAD = 10
# Only this many turns at the end of a path are rare enough to be out of the cache.
_RARE_TURNS = 5


class Outputs(NamedTuple):
    """The output layer, as one thread sees it."""

    negative: int
    """Noise words for each prediction, or 0 to use the tree."""
    rows: Floats
    hot: int
    """Every thread would fight over the first `hot` rows, so each trains a copy of its own..."""
    copy: int
    """...which starts at this row."""
    tree: Tree
    noise_table: Array
    noise: Counts
    """Noise words, drawn ahead of their use."""
    noise_left: Counts
    """How many of them are unused, as a one-element array."""


@inline
def _offset(outputs: Outputs, row: int) -> int:
    return (row + outputs.copy * (row < outputs.hot)) * int(width_of(outputs.rows))


@inline
def _noise_targets(outputs: Outputs, word: int, state: Array, batch: Batch) -> int:
    if outputs.noise_left[0] < outputs.negative + _NOISE_LEAD:
        draw_noise(outputs.noise_table, state, outputs.noise)
        outputs.noise_left[0] = len(outputs.noise)
    left = outputs.noise_left[0]
    outputs.noise_left[0] = left - outputs.negative
    batch.targets[0], batch.signs[0] = _offset(outputs, word), 1
    for k in range(1, outputs.negative + 1):
        later = outputs.noise[np.uintp(left - k - _NOISE_LEAD)]
        prefetch_row(outputs.rows, _offset(outputs, later))
        noise = outputs.noise[np.uintp(left - k)]
        batch.targets[k] = _offset(outputs, noise)
        batch.signs[k] = 0 if noise == word else -1
    return outputs.negative + 1


@inline
def _path_targets(outputs: Outputs, word: int, batch: Batch) -> int:
    start = outputs.tree.starts[word]
    length = int(outputs.tree.starts[word + 1] - start)
    for k in range(length):
        turn = outputs.tree.turns[np.uintp(start + k)]
        batch.targets[k] = _offset(outputs, turn >> 1)
        batch.signs[k] = 1 - 2 * (turn & 1)
    return length


@inline
def choose_targets(outputs: Outputs, word: int, state: Array, batch: Batch) -> int:
    """Put the targets for predicting a word in the batch, and return how many there are."""
    if outputs.negative:
        return _noise_targets(outputs, word, state, batch)
    return _path_targets(outputs, word, batch)


@inline
def prefetch_targets(outputs: Outputs, word: int) -> None:
    if outputs.negative:
        prefetch_row(outputs.rows, _offset(outputs, word))
    else:
        start, end = outputs.tree.starts[word], outputs.tree.starts[word + 1]
        for at in range(max(start, end - _RARE_TURNS), end):
            prefetch_row(outputs.rows, _offset(outputs, outputs.tree.turns[np.uintp(at)] >> 1))
