"""Texts as sums of their words' rows, and the step that trains those rows.

A batch of texts is a sparse matrix X, in which a word that occurs tf times in a text counts (1 + ln
tf) * weight. With the table W, the texts' vectors are X W, which have the same directions as
`tfidf` pooling gives. If G is the negative gradient of the vectors, Xᵀ G is that of the table, so
each row is written once a batch, however many texts have its word.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, fma, load, prefetch_read, registers, splat, store
from wordkiln.jit.strings import END
from wordkiln.training.kernels.layers import Layer, step_row
from wordkiln.training.kernels.rows import add_row, prefetch_row
from wordkiln.training.kernels.widths import LINE

_BLOCK = 8
_AHEAD = 4


class Sparse(NamedTuple):
    """A CSR matrix: row i has the entries from `starts[i]` up to `starts[i + 1]`."""

    starts: Counts
    columns: Ids
    values: Floats


def new_places(words: int) -> Ids:
    """Return one thread's scratch index from word to entry. It never needs clearing."""
    return np.zeros(words, np.int32)


@kernel
def weigh_texts(ids: Ids, weights: Floats, places: Ids) -> Sparse:
    """Return X, with a row for each text. `END` follows each text, and a text may be empty."""
    texts = 0
    for word in ids:
        texts += word == END
    starts = np.zeros(texts + 1, np.int64)
    words, values = np.empty(len(ids), np.int32), np.empty(len(ids), np.float32)
    text = size = 0
    for word in ids:
        if word == END:
            text += 1
            starts[text] = size
        elif starts[text] <= places[word] < size and words[places[word]] == word:
            values[places[word]] += 1
        else:
            places[word], words[size], values[size] = size, word, 1
            size += 1
    for entry in range(size):
        repeats = values[entry]
        values[entry] = weights[words[entry]] * (1 + math.log(repeats) if repeats > 1 else 1)
    return Sparse(starts, words[:size], values[:size])


@kernel
def by_word(texts: Sparse, places: Ids) -> tuple[Ids, Sparse]:
    """Return the distinct words of X, and their rows of Xᵀ."""
    entries = len(texts.columns)
    words, starts = np.empty(entries, np.int32), np.zeros(entries + 2, np.int64)
    size = 0
    for word in texts.columns:
        if places[word] >= size or words[places[word]] != word:
            places[word], words[size] = size, word
            size += 1
        starts[places[word] + 2] += 1
    for row in range(size):
        starts[row + 2] += starts[row + 1]
    # `starts` is shifted by one, so that filling a row advances its start to the next row's.
    columns, values = np.empty(entries, np.int32), np.empty(entries, np.float32)
    for text in range(len(texts.starts) - 1):
        for entry in range(texts.starts[text], texts.starts[text + 1]):
            row = places[texts.columns[entry]] + 1
            columns[starts[row]], values[starts[row]] = text, texts.values[entry]
            starts[row] += 1
    return words[:size], Sparse(starts[: size + 1], columns, values)


def _row_adder(vectors: int) -> Callable[..., None]:
    @inline
    def add_up(c: Floats, at: int, a: Sparse, row: int, b: Floats, left: int) -> None:
        width, last = b.shape[1], len(a.columns) - 1
        sums = registers(vectors, splat(0.0))
        for entry in range(a.starts[row], a.starts[row + 1]):
            later = a.columns[np.uintp(min(entry + _AHEAD, last))] * width + left
            for d in range(0, vectors * LANES, LINE):
                prefetch_read(b, later + d)
            x, start = splat(a.values[np.uintp(entry)]), a.columns[np.uintp(entry)] * width + left
            for j in range(vectors):
                sums[j] = fma(x, load(b, start + j * LANES), sums[j])
        for j in range(vectors):
            store(c, at + left + j * LANES, sums[j])

    return add_up


_add_up_block, _add_up_vector = _row_adder(_BLOCK), _row_adder(1)


@inline
def _product_row(c: Floats, at: int, a: Sparse, row: int, b: Floats) -> None:
    width = b.shape[1]
    blocks = width - width % (_BLOCK * LANES)
    for left in range(0, blocks, _BLOCK * LANES):
        _add_up_block(c, at, a, row, b, left)
    for left in range(blocks, width, LANES):
        _add_up_vector(c, at, a, row, b, left)


@kernel
def multiply_sparse(c: Floats, a: Sparse, b: Floats) -> None:
    """Write a @ b to the first rows of c. Both b and c are padded as `rows.new_rows` pads."""
    for row in range(len(a.starts) - 1):
        _product_row(c, row * c.shape[1], a, row, b)


@kernel
def descend(table: Layer, words: Ids, transposed: Sparse, neg_grads: Floats, rate: float) -> None:
    """Take an AdaGrad step along Xᵀ G, given `by_word(X)`. `neg_grads` is G and a scratch row."""
    width = table.rows.shape[1]
    spare = neg_grads.size - width
    for row in range(len(words)):
        prefetch_row(table.rows, words[min(row + 2, len(words) - 1)] * width)
        _product_row(neg_grads, spare, transposed, row, neg_grads)
        step_row(table, words[row], neg_grads, spare, rate)


@kernel
def add_rows(table: Floats, words: Ids, rows: Floats) -> None:
    """Compute table[words] += rows."""
    width = table.shape[1]
    for row in range(len(words)):
        add_row(table, words[row] * width, 1.0, rows, row * width)
