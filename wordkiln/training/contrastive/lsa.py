"""Latent semantic analysis of a corpus, by randomised SVD, in time linear in its length.

X has a row of unit length for each passage. Subspace iteration (Halko, Martinsson and Tropp 2011)
finds the main axes V of a sample of those rows, and one pass over all of them gives Xᵀ X V, in
which every word has a row.
"""

from collections.abc import Iterator

import numpy as np

from wordkiln.core.context import Monitor, Progress
from wordkiln.jit.arrays import Array, Floats, Ids
from wordkiln.runtime.sharding import Mapper
from wordkiln.training.contrastive.examples import Passages
from wordkiln.training.contrastive.kernels.pooled import (
    Sparse,
    add_rows,
    by_word,
    multiply_sparse,
    new_places,
    weigh_texts,
)
from wordkiln.training.kernels.rows import new_rows

_ITERATIONS = 5
_SAMPLE_WORDS, _SAMPLE_PASSAGES = 2**20, 2**14
_BLOCK_WORDS, _BLOCK_PASSAGES = 2**18, 2**13
# In float32, an axis with less than this share of the first's variance is rounding error.
_FAINTEST = 1e-6


def main_axes(
    passages: Passages, weights: Floats, dim: int, seed: int, monitor: Monitor
) -> tuple[Floats, Array]:
    """Return V and its singular values: fewer than `dim` if the corpus has fewer axes."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(passages))[:_SAMPLE_PASSAGES]
    taken = 1 + np.searchsorted(np.cumsum(passages.lengths[order]), _SAMPLE_WORDS)
    texts = _unit_texts(passages.where(np.sort(order[:taken])), weights)
    places = new_places(len(weights))
    words, transposed = by_word(texts, places)
    texts = texts._replace(columns=places[texts.columns])

    width = min(dim, len(words), len(texts.starts) - 1)
    left, right = new_rows(len(texts.starts) - 1, width), new_rows(len(words), width)
    left[:, :width] = random.standard_normal((len(left), width), np.float32)
    for iteration in range(_ITERATIONS):
        monitor.report(Progress("decomposing", iteration / _ITERATIONS / 2))
        multiply_sparse(right, transposed, left)
        multiply_sparse(left, texts, right)
        whitener, _ = _whitening(left.T.astype(np.float64) @ left, _FAINTEST**2)
        left[...] = left @ whitener
    # The columns of `left` are orthonormal, so the SVD of this product is nearly that of X.
    multiply_sparse(right, transposed, left)
    product = np.empty_like(left)
    multiply_sparse(product, texts, right)
    whitener, values = _whitening(left.T.astype(np.float64) @ product, _FAINTEST)
    multiply_sparse(right, transposed, left @ whitener)
    axes = new_rows(len(weights), dim)
    axes[words, :width] = right[:, :width]
    return axes, values[:width]


def fold_in(
    passages: Passages, weights: Floats, table: Floats, mapper: Mapper, monitor: Monitor
) -> Floats:
    """Return Xᵀ X `table`: for each word, the weighted sum of its passages' vectors."""

    def fold(block: Passages) -> tuple[Ids, Floats]:
        texts = _unit_texts(block, weights)
        words, transposed = by_word(texts, new_places(len(weights)))
        vectors, sums = new_rows(len(block), table.shape[1]), new_rows(len(words), table.shape[1])
        multiply_sparse(vectors, texts, table)
        multiply_sparse(sums, transposed, vectors)
        return words, sums

    folded, blocks = new_rows(*table.shape), list(_blocks(passages))
    for done, (words, sums) in enumerate(mapper(fold, blocks)):
        monitor.report(Progress("decomposing", 0.5 + done / len(blocks) / 2))
        add_rows(folded, words, sums)
    return folded


def _blocks(passages: Passages) -> Iterator[Passages]:
    count = max(passages.lengths.sum() // _BLOCK_WORDS, len(passages) // _BLOCK_PASSAGES) + 1
    size = -(-len(passages) // count)
    return (passages.where(slice(at, at + size)) for at in range(0, len(passages), size))


def _unit_texts(passages: Passages, weights: Floats) -> Sparse:
    texts = weigh_texts(passages.texts(), weights, new_places(len(weights)))
    rows = np.repeat(np.arange(len(passages)), np.diff(texts.starts))
    texts.values[...] /= np.sqrt(np.bincount(rows, texts.values**2))[rows]
    return texts


def _whitening(gram: Array, faintest: float) -> tuple[Floats, Array]:
    """For gram = Aᵀ A, return the matrix that whitens A, and A's falling singular values.

    Axes that are too faint get a column of zeros, and no singular value.
    """
    squares, axes = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > faintest * squares[-1])[::-1]
    values, whitener = np.sqrt(squares[kept]), np.zeros(gram.shape, np.float32)
    whitener[:, : len(kept)] = axes[:, kept] / values
    return whitener, values
