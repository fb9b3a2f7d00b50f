"""A hit's `relevance`: a logistic function of four measures that mean the same for every query.

- covered: the share of the query's strength that the hit's best passage has.
- known: the share that the index has anywhere.
- evidence: the strength that the passage has, in units of the highest idf.
- nearness: its cosine, on a scale where unrelated texts are at 0.

The weights tell the best hits of a collection's own queries from those of another collection's,
with as many of each. The package docstring names the collections.
"""

from math import log

import numpy as np

from wordkiln.jit.arrays import Array

NEAR = 0.2
"""A hit that matches no word is left out unless it is this near."""

# The intercept, and the weights of the measures in the order above.
_WORDS_ALONE = -6.1, 5.7, 2.4, 1.8, 0.0
_LEARNED = -9.2, 2.7, 4.1, 1.8, 4.9
_PRETRAINED = -8.9, 6.0, 2.6, 0.5, 11.7


def relevance(
    measures: Array, documents: int, nearness: Array | None, is_pretrained: bool
) -> Array:
    """Return each hit's relevance. `measures` has the first three, from `describe_hits`."""

    def odds(weights: tuple[float, ...]) -> Array:
        scaled = np.array(weights[1:4]) / (1, 1, log(2 * max(documents, 1) + 1))
        return np.asarray(weights[0] + sum(map(np.multiply, scaled, measures)))

    found = odds(_WORDS_ALONE)
    if nearness is not None:
        # Words that were written since the table was learned have no vector, and a cosine of 0.
        weights = _PRETRAINED if is_pretrained else _LEARNED
        found = np.where(nearness == 0, found, odds(weights) + weights[4] * nearness)
    return np.asarray(1 / (1 + np.exp(-found))).round(4)
