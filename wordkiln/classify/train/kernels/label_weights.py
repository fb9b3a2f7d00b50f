"""Merging the dense weights of each block of 16 labels into one sparse matrix."""

import numpy as np

from wordkiln.classify.kernels.label_scores import Weights, full_width
from wordkiln.classify.train.kernels.svm import Inputs, add_term
from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.jit.simd import LANES, registers, splat, store
from wordkiln.training.kernels.widths import LINE

_VECTORS = LINE // LANES


@kernel
def add_char_ngram_weights(inputs: Inputs, weights: Floats) -> None:
    """Add to each word's weights those of its character n-grams."""
    for term in range(inputs.first_word, inputs.first_word + len(inputs.gram_bounds) - 1):
        sums = registers(_VECTORS, splat(0.0))
        add_term(sums, np.float32(1), inputs, weights, term)
        for part in range(_VECTORS):
            store(weights, term * LINE + part * LANES, sums[part])


@kernel
def large_weights(weights: Floats, floor: float, most: int) -> tuple[Ids, Floats]:
    """Return the flat indices and values of the weights above `floor`, raised until `most` fit."""
    flat, least = weights.reshape(-1), np.float32(floor)
    while True:
        count = 0
        for at in range(len(flat)):
            count += abs(flat[at]) > least
        if count <= most:
            break
        least *= np.float32(1.25)
    indices, values = np.empty(count + 1, np.int32), np.empty(count + 1, np.float32)
    size = 0
    for at in range(len(flat)):
        indices[np.uint64(size)], values[np.uint64(size)] = at, flat[at]
        size += abs(flat[at]) > least
    return indices[:count], values[:count]


@kernel
def join_blocks(
    block_bounds: Counts, indices: Ids, values: Floats, rows: int, labels: int
) -> Weights:
    """Sort all blocks' `large_weights` into rows. A row over a quarter full is stored in full."""
    counts, width = np.zeros(rows, np.int64), full_width(labels)
    for index in indices:
        counts[np.uint64(index) // np.uint64(LINE)] += 1
    bounds = np.zeros(rows + 1, np.int64)
    for row in range(rows):
        bounds[row + 1] = bounds[row] + (width if 4 * counts[row] > width else counts[row])
    columns: Array = np.zeros(bounds[rows], np.uint16)
    joined = np.zeros(bounds[rows], np.float32)
    for row in range(rows):
        counts[row] = bounds[row]
    for block in range(len(block_bounds) - 1):
        for entry in range(block_bounds[block], block_bounds[block + 1]):
            row, label = indices[entry] // LINE, block * LINE + indices[entry] % LINE
            is_full = bounds[row + 1] - bounds[row] == width
            at = bounds[row] + label if is_full else counts[row]
            columns[at], joined[at] = label, values[entry]
            counts[row] += 1
    return bounds, columns, joined
