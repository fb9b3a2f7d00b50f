"""Groups of near-duplicates among an index's documents."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Ids
from wordkiln.runtime.pacing import paced, pause
from wordkiln.search.kernels.duplicates import (
    SKETCH_SIZE,
    UNGROUPED,
    Bags,
    Postings,
    gather_groups,
    number_elements,
    prefix_reaches,
    sketch_bags,
)
from wordkiln.search.kernels.queries import KEY, SEGMENT
from wordkiln.search.segments import Segments, View

# The chance that the sketches of a pair just at the threshold rule it out. Closer pairs are surer.
_MISS = 1e-12
_ELEMENTS_AT_ONCE, _ROWS_AT_ONCE = 1 << 18, 64


class Groups(NamedTuple):
    """Group g is `rows[starts[g]:ends[g]]`. The largest come first, and then the closest."""

    rows: Counts
    starts: Counts
    ends: Counts
    scores: Array


def find_groups(segments: Segments, threshold: float, size: int) -> Groups:
    """Group each of the first `size` rows with the earliest group leader that it resembles.

    Common words and extra forms do not count. Documents without other words are in no group.
    """
    bags = _term_bags(segments, size)
    frequencies = _sort_rarest_first(bags, int(bags[0].max(initial=0)) + 1)
    postings, sketches = _prefix_postings(bags, frequencies, threshold), _sketches(bags)
    firsts, scores = np.full(size, UNGROUPED, np.int32), np.ones(size)
    limits, state = (float(threshold), _least_agreement(threshold)), (firsts, scores, firsts.copy())
    for rows in paced(size, _ROWS_AT_ONCE):
        gather_groups((rows.start, rows.stop), bags, postings, sketches, limits, state)

    sizes = np.bincount(firsts, minlength=size)
    members = np.flatnonzero(sizes[firsts] > 1)
    members = members[np.argsort(firsts[members], kind="stable")]
    sizes, scores = sizes[sizes > 1], scores[sizes > 1]
    ends, order = np.cumsum(sizes), np.lexsort((-scores, -sizes))
    return Groups(members, (ends - sizes)[order], ends[order], scores[order])


def _blocks(bounds: Counts) -> Iterator[tuple[int, Counts]]:
    """Yield blocks of whole bags, as their first row and their bounds, pausing before each."""
    splits = np.searchsorted(bounds, np.arange(_ELEMENTS_AT_ONCE, bounds[-1], _ELEMENTS_AT_ONCE))
    for first, last in pairwise(sorted({0, *splits.tolist(), len(bounds) - 1})):
        pause()
        yield first, bounds[first : last + 1]


def _rows(first: int, bounds: Counts) -> Ids:
    """Return the row of each element of a block."""
    return np.arange(first, first + len(bounds) - 1, dtype=np.int32).repeat(np.diff(bounds))


def _term_bags(segments: Segments, size: int) -> Bags:
    """Return the terms of each row. A deleted document has none."""
    blocks, bounds = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    for view in (view for view in segments.views if view.first < size):
        store = view.segment.store
        word_terms = _word_terms(segments, view, size > segments.views[0].end)
        for first, some in _blocks(store.token_bounds[store.passages[: size - view.first + 1]]):
            terms = word_terms[store.tokens[some[0] : some[-1]]]
            if view.alive is not None:
                terms[~view.alive[_rows(first, some)]] = -1
            blocks.append(terms[terms >= 0])
            bounds.append(bounds[-1][-1] + np.cumsum(terms >= 0)[some[1:] - some[0] - 1])
    return np.concatenate(blocks), np.concatenate(bounds)


def _word_terms(segments: Segments, view: View, is_shared: bool) -> Ids:
    """Return each word's term, or -1, and -1 for `END`. A shared number holds in all segments."""
    segment = view.segment
    keys = np.arange(len(segment.roles))
    if is_shared:
        keys = segments.look_up(segment.terms).statistics[:, KEY]
    terms = np.where(segment.roles <= SEGMENT, keys, -1)[segment.word_terms]
    return np.append(terms, -1).astype(np.int32)


def _sort_rarest_first(bags: Bags, terms: int) -> Counts:
    """Turn terms into elements that are numbered by rising frequency, and sort each bag.

    Returns how many bags have each element.
    """
    (elements, bounds), numbered = bags, terms
    next_use, latest = np.zeros(terms + len(elements), np.int32), np.full(terms, -1, np.int32)
    frequencies = np.zeros(len(next_use), np.int64)
    for _, some in _blocks(bounds):
        numbered = number_elements((elements, some), next_use, latest, numbered)
        np.add.at(frequencies, elements[some[0] : some[-1]], 1)
    order = np.argsort(frequencies[:numbered], kind="stable")
    ranks = np.argsort(order)
    for first, some in _blocks(bounds):
        block = elements[some[0] : some[-1]]
        block[:] = np.sort(_rows(first, some).astype(np.int64) << 32 | ranks[block]) & 0xFFFFFFFF
    return frequencies[order]


def _prefix_postings(bags: Bags, frequencies: Counts, threshold: float) -> Postings:
    (elements, bounds), parts = bags, []
    for first, some in _blocks(bounds):
        block = elements[some[0] : some[-1]]
        reaches = np.empty_like(block)
        prefix_reaches(some - some[0], threshold, reaches)
        posted = (reaches > 0) & (frequencies[block] > 1)
        parts.append((block[posted], _rows(first, some)[posted], reaches[posted]))
    keys, rows, reaches = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    order = np.argsort((keys.astype(np.int64) << 32) - reaches)
    lengths = np.bincount(keys, minlength=len(frequencies))
    ends = np.cumsum(lengths)
    return ends - lengths, ends, rows[order], reaches[order]


def _sketches(bags: Bags) -> Bytes:
    elements, bounds = bags
    factors = np.random.default_rng(0).integers(2**32, size=SKETCH_SIZE, dtype=np.uint32) | 1
    sketches = np.empty((len(bounds) - 1, SKETCH_SIZE), np.uint8)
    for first, some in _blocks(bounds):
        sketch_bags((elements, some), factors, sketches[first:])
    return sketches


def _least_agreement(threshold: float) -> int:
    """Return the number of places in which the sketches of similar bags all but surely agree."""
    chances = (
        math.comb(SKETCH_SIZE, same) * threshold**same * (1 - threshold) ** (SKETCH_SIZE - same)
        for same in range(SKETCH_SIZE + 1)
    )
    return sum(chance < _MISS for chance in accumulate(chances))
