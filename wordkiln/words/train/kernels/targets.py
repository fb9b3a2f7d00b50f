"""The fast losses: what each asks of the output rows when a word is predicted.

Negative sampling says yes to the word and no to some noise words, which a step's words share.
Hierarchical softmax says yes or no at each turn on the word's path down the Huffman tree.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Floats, Ids
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, Vector, differs, first_lanes, peek, rolled, splat
from wordkiln.training.kernels.widths import width_of
from wordkiln.words.train.kernels.huffman import Tree
from wordkiln.words.train.kernels.logistic import Batch
from wordkiln.words.train.kernels.noise import draw_noise, draw_ticket, redeem


class Noise(NamedTuple):
    """Noise words are drawn two steps ahead, since their table and their rows are not cached."""

    table: Array
    words: Ids
    """Those of this step, and spare lanes."""
    following: Ids
    tickets: Array


def new_noise(table: Array, negative: int) -> Noise:
    words, following = np.zeros(negative + 2 * LANES, np.int32), np.zeros(negative, np.int32)
    return Noise(table, words, following, np.zeros(negative, np.uint64))


class Outputs(NamedTuple):
    """The output layer, as one thread sees it."""

    rows: Floats
    hot: int
    """Every thread would fight over the first `hot` rows, so each trains a copy of its own..."""
    copy: int
    """...which starts at this row."""
    tree: Tree
    noise: Noise


@inline
def offset_of(outputs: Outputs, row: int) -> int:
    return (row + outputs.copy * (row < outputs.hot)) * int(width_of(outputs.rows))


@inline
def start_noise(noise: Noise, state: Array) -> None:
    """Draw afresh for the first two steps, so that a piece depends on no earlier one."""
    draw_noise(noise.table, state, noise.following)
    for k in range(len(noise.tickets)):
        rolled()
        noise.tickets[k] = draw_ticket(noise.table, state)


@inline
def aim_at_noise(outputs: Outputs, state: Array, batch: Batch) -> int:
    """Make the next noise words the batch's first targets, and return their number."""
    noise = outputs.noise
    for k in range(len(noise.tickets)):
        rolled()
        noise.words[k] = word = noise.following[k]
        noise.following[k] = following = redeem(noise.table, noise.tickets[k])
        noise.tickets[k] = draw_ticket(noise.table, state)
        batch.targets[k], batch.coming[k] = offset_of(outputs, word), offset_of(outputs, following)
    return len(noise.tickets)


@inline
def noise_weights(noise: Noise, word: int, batch: Batch, first: int) -> Vector:
    """No to each noise word in a block, unless it is the word that is predicted."""
    present = first_lanes(min(len(noise.tickets) - first, len(batch.block)))
    return (splat(0.0) - present) * differs(noise.words, first, word)


@inline
def aim_at_path(
    outputs: Outputs, word: int, following: int, batch: Batch, count: int, signs: Floats
) -> int:
    """Add a word's path to `count` targets, and its answers to `signs`; return the new count.

    A path is taken from its end, where the rows are too rare to be in the cache.
    """
    starts, turns = outputs.tree
    end, next_end = starts[np.uintp(word + 1)], starts[np.uintp(following + 1)]
    length = int(end - starts[np.uintp(word)])
    for k in range(length):
        rolled()
        at, turn = np.uintp(count + k), turns[np.uintp(end - 1 - k)]
        batch.targets[at], signs[at] = offset_of(outputs, turn >> 1), 1 - 2 * (turn & 1)
        batch.coming[at] = offset_of(outputs, turns[np.uintp(max(next_end - 1 - k, 0))] >> 1)
    return count + length


@inline
def prefetch_paths(tree: Tree, word: int, later: int) -> None:
    """Fetch a word's path, and where a later word's path starts."""
    peek(tree.starts, later)
    peek(tree.turns, tree.starts[np.uintp(word)])
    peek(tree.turns, tree.starts[np.uintp(word + 1)] - 1)
