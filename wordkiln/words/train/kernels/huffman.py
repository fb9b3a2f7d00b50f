"""The Huffman tree of hierarchical softmax."""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Counts, Ids
from wordkiln.jit.decorators import kernel


class Tree(NamedTuple):
    """A Huffman tree, in which word w's path from the root is `turns[starts[w]:starts[w + 1]]`.

    A turn is a branch, coded as 2 * node + side. Inner nodes are numbered from the root by falling
    weight.
    """

    starts: Counts
    turns: Ids


NO_TREE = Tree(np.zeros(0, np.int64), np.zeros(0, np.int32))


def huffman_tree(counts: Counts) -> Tree:
    rarest_first = np.argsort(-counts, kind="stable")[::-1].copy()
    return Tree(*_paths(_join(counts[rarest_first], rarest_first)))


@kernel
def _join(counts: Counts, words: Counts) -> Counts:
    """Return the branch that leads to each word, then each inner node. `counts` are rising."""
    size = len(counts)
    reached_by = np.zeros(2 * size - 1, np.int64)
    weights = np.zeros(size - 1, np.int64)
    word, oldest = 0, size - 2
    for node in range(size - 2, -1, -1):
        for side in range(2):
            if word < size and (oldest == node or counts[word] <= weights[oldest]):
                reached_by[words[word]] = 2 * node + side
                weights[node] += counts[word]
                word += 1
            else:
                reached_by[size + oldest] = 2 * node + side
                weights[node] += weights[oldest]
                oldest -= 1
    return reached_by


@kernel
def _paths(reached_by: Counts) -> tuple[Counts, Ids]:
    size = (len(reached_by) + 1) // 2
    depths = np.zeros(size - 1, np.int64)
    for node in range(1, size - 1):
        depths[node] = depths[reached_by[size + node] // 2] + 1
    starts = np.zeros(size + 1, np.int64)
    for word in range(size):
        starts[word + 1] = starts[word] + depths[reached_by[word] // 2] + 1
    turns = np.empty(starts[size], np.int32)
    for word in range(size):
        turn = reached_by[word]
        for at in range(starts[word + 1] - 1, starts[word] - 1, -1):
            turns[at] = turn
            turn = reached_by[size + turn // 2]
    return starts, turns
