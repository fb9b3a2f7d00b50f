"""The rules that overrule the hybrid score: what must match, and what must come first."""

import numpy as np

from wordkiln.jit.arrays import Array, Counts
from wordkiln.search.kernels.queries import PAIR, SEGMENT
from wordkiln.search.kernels.signals import BM25, MATCHES, RARE
from wordkiln.search.weighed import Weighed

RARE_SHARE, RARE_DOCUMENTS = 0.01, 100
"""A word is rare if at most this share of the documents have it, and at most this many."""
FREQUENT_SHARE = 0.05

# Lifted scores lie within this much above the best of the others.
_ROOM = 0.1


def rare_terms(queries: Weighed, documents: int) -> Array:
    """Return the mask of the queries' rare words.

    A long question may have a rare word by chance. So they count only if they have half of their
    query's strength, or if all of its other words are frequent.
    """
    bounds, strengths, frequencies = queries.bounds, queries.strengths, queries.frequencies
    is_word = queries.roles <= SEGMENT
    rare = is_word & (frequencies <= min(RARE_SHARE * documents, RARE_DOCUMENTS))
    dominant = 2 * _sums(strengths * rare, bounds) >= _sums(strengths * is_word, bounds)
    middling = _sums(is_word & ~rare & (frequencies < FREQUENT_SHARE * documents), bounds)
    return np.asarray(rare & (dominant | (middling == 0)).repeat(np.diff(bounds)))


def has_words(queries: Weighed, signals: Array) -> Array:
    """Return which candidates match. Common words do only if their query has no other."""
    has_uncommon = _sums(queries.roles <= PAIR, queries.bounds) > 0
    return np.asarray(np.where(has_uncommon[:, None], signals[MATCHES], signals[BM25]) > 0)


def ahead_of_any(scores: Array, marked: Array) -> Array:
    """Return the marked candidates, and those that score higher than one of them."""
    return np.asarray(marked | (scores > np.where(marked, scores, np.inf).min(1, keepdims=True)))


def lift_rare(scores: Array, queries: Weighed, rare: Array, signals: Array) -> None:
    """Put the candidates that have all of a query's rare words before those that have none."""
    if rare.any():
        wanted = _sums(rare, queries.bounds)[:, None]
        lift(scores, (signals[RARE] == wanted) & (wanted > 0), signals[RARE] == 0)


def lift(scores: Array, raised: Array, others: Array) -> None:
    """Raise the marked scores of each query above its `others`, and keep their own order."""
    highest = np.where(others, scores, -np.inf).max(axis=1, keepdims=True)
    behind = raised & (scores <= highest) & (scores > -np.inf)
    if behind.any():
        lowest_ahead = np.where(raised & ~behind, scores, np.inf).min(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            room = np.minimum(lowest_ahead - highest, _ROOM)
            np.copyto(scores, highest + room / (2 + highest - scores), where=behind)


def _sums(values: Array, bounds: Counts) -> Array:
    """Return each query's sum."""
    owners = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
    return np.bincount(owners, values, len(bounds) - 1)
