"""The fast losses: what each asks of the output rows when two neighbouring words are predicted.

Negative sampling says yes to a word and no to some noise words, which the two words share.
Hierarchical softmax says yes or no at each turn on a word's path down the Huffman tree.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.arrays import Array, Counts, Floats
from wordkiln.native.jit import inline
from wordkiln.native.simd import peek
from wordkiln.training.kernels.huffman import Tree
from wordkiln.training.kernels.logistic import MAX_INPUTS, Batch, descend
from wordkiln.training.kernels.noise import draw_noise, draw_ticket, redeem
from wordkiln.training.kernels.widths import width_of

Words = tuple[int, int, int, int]
"""Two words to predict, and the two after them."""

# Only this many turns at the end of a path are rare enough to be out of the cache.
_RARE_TURNS = 7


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
    """The noise words of the next step..."""
    tickets: Array
    """...and the tickets for those of the step after it."""


@inline
def _offset(outputs: Outputs, row: int) -> int:
    return (row + outputs.copy * (row < outputs.hot)) * int(width_of(outputs.rows))


@inline
def start_noise(outputs: Outputs, state: Array) -> None:
    """Draw afresh for the first two steps, so that a piece depends on no earlier one."""
    draw_noise(outputs.noise_table, state, outputs.noise)
    for k in range(outputs.negative):
        outputs.tickets[k] = draw_ticket(outputs.noise_table, state)


@inline
def _noise_targets(outputs: Outputs, words: Words, state: Array, batch: Batch) -> int:
    """Rows 1, 2 and 3 of the signs are for inputs that predict the first word, the second, both."""
    for k in range(2):
        batch.targets[k] = _offset(outputs, words[k])
        batch.coming[k] = _offset(outputs, words[2 + k])
        _set_signs(batch, k, k == 0, k == 1)
    for k in range(outputs.negative):
        noise = outputs.noise[k]
        batch.targets[np.uintp(2 + k)] = _offset(outputs, noise)
        _set_signs(batch, 2 + k, -int(noise != words[0]), -int(noise != words[1]))
        outputs.noise[k] = noise = redeem(outputs.noise_table, outputs.tickets[k])
        batch.coming[np.uintp(2 + k)] = _offset(outputs, noise)
        outputs.tickets[k] = draw_ticket(outputs.noise_table, state)
    return outputs.negative + 2


@inline
def _path_targets(outputs: Outputs, word: int, following: int, batch: Batch) -> int:
    end = outputs.tree.starts[following + 1]
    for k in range(_RARE_TURNS):
        turn = outputs.tree.turns[np.uintp(max(end - 1 - k, 0))]
        batch.coming[k] = _offset(outputs, turn >> 1)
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
    words: Words,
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
                count = _path_targets(outputs, words[turn], words[turn + 1], batch)
            descend(batch, m, outputs.rows, count, rate)
    return predictions


@inline
def prefetch_paths(outputs: Outputs, word: int, later: int) -> None:
    """Fetch a word's path, and where a later word's path starts."""
    if not outputs.negative:
        peek(outputs.tree.starts, later)
        peek(outputs.tree.turns, outputs.tree.starts[word])
        peek(outputs.tree.turns, outputs.tree.starts[word + 1] - 1)
