"""The baseline: a bigram model under interpolated modified Kneser-Ney smoothing.

    P(w | v) = (c(v, w) - D(c(v, w)) + freed(v) * P(w)) / c(v)

D is the discount of a count, and freed(v) is the sum of v's discounts. P(w) is made in the same way
from the number of distinct words that w follows, and backs off to the uniform distribution.
"""

from collections.abc import Iterable

import numpy as np

from wordkiln.jit.arrays import Array, Counts
from wordkiln.words.language_model import BOUNDARY
from wordkiln.words.train.nnlm.examples import Examples

_USUAL_DISCOUNTS = np.array([0.5, 1.0, 1.5])


class BigramModel:
    def __init__(self, blocks: Iterable[Examples], size: int) -> None:
        """Count the bigrams of some examples, for a vocabulary of `size` words."""
        self._size = size
        self._pairs, counts = _count(map(self._keys, blocks))
        previous, words = np.divmod(self._pairs, size)
        discounts = _discounts(counts)
        self._kept = counts - discounts
        self._freed = np.bincount(previous, discounts, size + 1)
        self._totals = np.bincount(previous, counts, size + 1)
        self._freed[self._totals == 0] = self._totals[self._totals == 0] = 1

        contexts = np.bincount(words, minlength=size)
        discounts = _discounts(contexts)
        self._unigrams = (contexts - discounts + discounts.sum() / size) / contexts.sum()

    def probabilities(self, examples: Examples) -> Array:
        keys = self._keys(examples)
        at = np.minimum(np.searchsorted(self._pairs, keys), len(self._pairs) - 1)
        kept = self._kept[at] * (self._pairs[at] == keys)
        previous = keys // self._size
        shared = self._freed[previous] * self._unigrams[examples.targets]
        probabilities: Array = (kept + shared) / self._totals[previous]
        return probabilities

    def _keys(self, examples: Examples) -> Counts:
        previous = examples.windows[:, -1].astype(np.int64) - BOUNDARY
        return previous * self._size + examples.targets


def _count(blocks: Iterable[Counts]) -> tuple[Counts, Counts]:
    """The distinct keys, rising, and how often each comes."""
    keys, counts = np.zeros((2, 0), np.int64)
    for block in blocks:
        found, times = np.unique(block, return_counts=True)
        keys, counts = np.concatenate([keys, found]), np.concatenate([counts, times])
        order = np.argsort(keys, kind="stable")  # This merges two sorted runs in linear time.
        keys = keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        keys, counts = keys[starts], np.add.reduceat(counts[order], starts)
    return keys, counts


def _discounts(counts: Counts) -> Array:
    """Chen and Goodman's estimates for counts of 1, 2, and 3 or more, where the data gives them."""
    n, k = np.bincount(np.minimum(counts, 5), minlength=6), np.arange(1, 4)
    with np.errstate(all="ignore"):
        estimates = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    chosen = np.where((estimates > 0) & (estimates < k), estimates, _USUAL_DISCOUNTS)
    discounts: Array = np.r_[0, chosen][np.minimum(counts, 3)]
    return discounts
