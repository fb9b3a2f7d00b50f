"""The fast losses: what each asks of the output rows when two neighbouring words are predicted.

Negative sampling says yes to a word and no to some noise words, which the two words share.
Hierarchical softmax says yes or no at each turn on a word's path down the Huffman tree.
"""

from typing import NamedTuple

import numpy as np

from trainer.kernels.huffman import Tree
from trainer.kernels.logistic import MAX_INPUTS, Batch, descend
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
def _noise_targets(outputs: Outputs, words: tuple[int, int], state: Array, batch: Batch) -> int:
    """Rows 1, 2 and 3 of the signs are for inputs that predict the first word, the second, both."""
    if outputs.noise_left[0] < outputs.negative + _NOISE_LEAD:
        draw_noise(outputs.noise_table, state, outputs.noise)
        outputs.noise_left[0] = len(outputs.noise)
    left = outputs.noise_left[0]
    outputs.noise_left[0] = left - outputs.negative
    for k in range(2):
        batch.targets[k] = _offset(outputs, words[k])
        _set_signs(batch, k, k == 0, k == 1)
    for k in range(outputs.negative):
        later = outputs.noise[np.uintp(left - 1 - k - _NOISE_LEAD)]
        prefetch_row(outputs.rows, _offset(outputs, later))
        noise = outputs.noise[np.uintp(left - 1 - k)]
        batch.targets[np.uintp(2 + k)] = _offset(outputs, noise)
        _set_signs(batch, 2 + k, -int(noise != words[0]), -int(noise != words[1]))
    return outputs.negative + 2


@inline
def _path_targets(outputs: Outputs, word: int, batch: Batch) -> int:
    start = outputs.tree.starts[word]
    length = int(outputs.tree.starts[word + 1] - start)
    for k in range(length):
        turn = outputs.tree.turns[np.uintp(start + k)]
        batch.targets[k] = _offset(outputs, turn >> 1)
        batch.signs[np.uintp(_signs_row(batch, 1) + k)] = 1 - 2 * (turn & 1)
    return length


@inline
def _signs_row(batch: Batch, users: int) -> int:
    return users * (len(batch.signs) >> 2)


@inline
def _set_signs(batch: Batch, target: int, first: int, second: int) -> None:
    batch.signs[np.uintp(_signs_row(batch, 1) + target)] = first
    batch.signs[np.uintp(_signs_row(batch, 2) + target)] = second
    batch.signs[np.uintp(_signs_row(batch, 3) + target)] = first + second


@inline
def predict(
    outputs: Outputs,
    words: tuple[int, int],
    batch: Batch,
    inputs: Counts,
    users: Counts,
    rate: float,
    state: Array,
) -> int:
    """Train the rows at the offsets `inputs` to predict `words[c]` where `users` has bit c.

    Returns the number of predictions.
    """
    predictions = 0
    for first in range(0, len(inputs), MAX_INPUTS):
        # Noise words serve both words at once; each word has a path of its own.
        for turn in range(1 if outputs.negative else 2):
            m = 0
            for j in range(first, min(len(inputs), first + MAX_INPUTS)):
                user = users[np.uintp(j)] if outputs.negative else users[np.uintp(j)] >> turn & 1
                batch.inputs[np.uintp(m)] = inputs[np.uintp(j)]
                batch.asked[np.uintp(m)] = _signs_row(batch, user)
                m += user != 0
                predictions += (user + 1) >> 1
            if not m:
                continue
            if outputs.negative:
                count = _noise_targets(outputs, words, state, batch)
            else:
                count = _path_targets(outputs, words[turn], batch)
            descend(batch, m, outputs.rows, count, rate)
    return predictions


@inline
def prefetch_targets(outputs: Outputs, word: int) -> None:
    if outputs.negative:
        prefetch_row(outputs.rows, _offset(outputs, word))
    else:
        start, end = outputs.tree.starts[word], outputs.tree.starts[word + 1]
        for at in range(max(start, end - _RARE_TURNS), end):
            prefetch_row(outputs.rows, _offset(outputs, outputs.tree.turns[np.uintp(at)] >> 1))
