"""The target rows and labels of negative sampling and hierarchical softmax.

Negative sampling labels the word +1, and some noise words, which a step's words share, -1.
Hierarchical softmax labels each node on the word's Huffman path by the branch that the path takes.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Floats, Ids
from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import LANES, Vector, differs, first_lanes, no_unroll, prefetch_read, splat
from wordkiln.training.kernels.widths import width_of
from wordkiln.words.train.kernels.huffman import Tree
from wordkiln.words.train.kernels.logistic import Batch
from wordkiln.words.train.kernels.noise import draw_noise, finish_draw, start_draw


class Noise(NamedTuple):
    """Noise words, drawn two steps ahead, since their table and rows are not in the CPU cache."""

    table: Array
    words: Ids
    """This step's noise words, and spare lanes."""
    following: Ids
    draws: Array


def new_noise(table: Array, negative: int) -> Noise:
    words, following = np.zeros(negative + 2 * LANES, np.int32), np.zeros(negative, np.int32)
    return Noise(table, words, following, np.zeros(negative, np.uint64))


class Outputs(NamedTuple):
    """The output layer, as one thread sees it."""

    rows: Floats
    hot: int
    """The number of leading rows that all threads would contend for. Each thread trains a copy."""
    copy: int
    """The row at which this thread's copy of the hot rows starts."""
    tree: Tree
    noise: Noise


@inline
def offset_of(outputs: Outputs, row: int) -> int:
    return (row + outputs.copy * (row < outputs.hot)) * int(width_of(outputs.rows))


@inline
def start_noise(noise: Noise, state: Array) -> None:
    """Draw afresh for the first two steps, so that a chunk depends on no earlier chunk."""
    draw_noise(noise.table, state, noise.following)
    for k in range(len(noise.draws)):
        no_unroll()
        noise.draws[k] = start_draw(noise.table, state)


@inline
def set_noise_targets(outputs: Outputs, state: Array, batch: Batch) -> int:
    """Make the next noise words the batch's first targets, and return their number."""
    noise = outputs.noise
    for k in range(len(noise.draws)):
        no_unroll()
        noise.words[k] = word = noise.following[k]
        noise.following[k] = following = finish_draw(noise.table, noise.draws[k])
        noise.draws[k] = start_draw(noise.table, state)
        batch.targets[k] = offset_of(outputs, word)
        batch.next_targets[k] = offset_of(outputs, following)
    return len(noise.draws)


@inline
def noise_weights(noise: Noise, word: int, batch: Batch, first: int) -> Vector:
    """Return -1 for each noise word in a block, or 0 where it is the word that is predicted."""
    present = first_lanes(min(len(noise.draws) - first, len(batch.block)))
    return (splat(0.0) - present) * differs(noise.words, first, word)


@inline
def add_path_targets(
    outputs: Outputs, word: int, following: int, batch: Batch, count: int, signs: Floats
) -> int:
    """Append a word's path to `count` targets, and its labels to `signs`; return the new count.

    A path is taken from its end, where the rows are too rare to be in the cache.
    """
    starts, turns = outputs.tree
    end, next_end = starts[np.uintp(word + 1)], starts[np.uintp(following + 1)]
    length = int(end - starts[np.uintp(word)])
    for k in range(length):
        no_unroll()
        at, turn = np.uintp(count + k), turns[np.uintp(end - 1 - k)]
        batch.targets[at], signs[at] = offset_of(outputs, turn >> 1), 1 - 2 * (turn & 1)
        batch.next_targets[at] = offset_of(outputs, turns[np.uintp(max(next_end - 1 - k, 0))] >> 1)
    return count + length


@inline
def prefetch_paths(tree: Tree, word: int, later: int) -> None:
    """Fetch a word's path, and where a later word's path starts."""
    prefetch_read(tree.starts, later)
    prefetch_read(tree.turns, tree.starts[np.uintp(word)])
    prefetch_read(tree.turns, tree.starts[np.uintp(word + 1)] - 1)
