"""The stored form of an inverted index, and BM25's formula.

Documents are grouped in windows of 4,096, and a *run* holds one term's postings in one window. A
*small* posting takes two bytes: the document's place in the window, above four bits for the term's
count there. A posting whose count does not fit is *large*: a (place, count) row of another array.

A document's score is the sum over the query's terms of `weight × impact`, as in Lucene:

    weight = (times in the query) × ln(1 + (N - df + 0.5) / (df + 0.5))
    impact = count / (count + norm),   norm = k1 × (1 - b + b × length / mean length)
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline

WINDOW = 4096
MAX_DOCUMENTS = WINDOW << 16
COUNT_BITS = 4
MAX_SMALL = (1 << COUNT_BITS) - 1

# The columns of `starts`: where a term's runs, small postings and large postings begin.
RUNS, SMALL, LARGE = range(3)
# The columns of a run: its window, its numbers of postings, and its highest impact, rounded up.
RUN_WINDOW, RUN_SMALL, RUN_LARGE, RUN_PEAK = range(4)
PEAK_STEPS = 65535

Postings = tuple[Counts, Array, Array, Ids]
"""`starts`, `runs`, `small` and `large`."""
Norms = tuple[Floats, np.float32, np.float32]
"""Each document's stored norm, and the shift and scale that fit it to the whole index."""


@inline
def impact(count: int | np.int64, norm: float | np.float32) -> np.float32:
    return np.float32(count) / (np.float32(count) + np.float32(norm))


@inline
def norm_of(norms: Norms, row: int | np.int64) -> np.float32:
    return np.float32(norms[1] + norms[2] * norms[0][np.uint64(row)])
