"""The parts of the hybrid score that come from words, for `search.ranking` to weigh.

    words = BM25 + CLOSE × close + PAIRS × pairs

`close` is the most strength that the query's terms have within any 16 words of the document, not
counting common ones. `pairs` is a BM25 score for each two neighbouring terms of the query, as
neighbours, at the lower strength. A common word that stands beside its neighbour, as in `vitamin
a`, has that neighbour's strength, times `BESIDE` over the number of the query's terms.

`proposed` is as in `kernels.cosines`.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.search.kernels.matching import (
    Words,
    fill_table,
    own_row,
    place_of,
    prefetch_words,
    table_size,
)
from wordkiln.search.kernels.postings import Norms, impact, norm_of
from wordkiln.search.kernels.queries import COMMON, PAIR, SEGMENT, Queries
from wordkiln.search.kernels.tokens import word_at

CLOSE, PAIRS, BESIDE = 0.3, 0.4, 3.0
SPAN = 16

Scratch = tuple[Ids, int, Ids, Ids]
"""A query's table of terms and its mask, each term's counts, and `_read`'s ring."""

WORDS, BM25, MATCHES, RARE = range(4)
"""The signals of `word_scores`. The last two count the query's terms that a document has."""

# The columns of a term's counts in one document: all of its uses, those after the query's previous
# uncommon term, those beside a common one, and those among the last `SPAN` words.
_USES, _PAIRED, _BESIDE, _RECENT = range(4)


@kernel
def word_scores(
    words: Words, norms: Norms, queries: Queries, rare: Array, proposed: Ids, signals: Array
) -> None:
    """Fill in the four signals of each candidate. `rare` marks the queries' rare terms."""
    bounds, terms, passages, roles = queries[0], queries[1], words[2], queries[6]
    table, counts, ring = _scratch(terms)
    for query in range(len(proposed)):
        prefetch_words(words, proposed, query)
        scratch = table, fill_table(table, terms, bounds[query], bounds[query + 1]), counts, ring
        for at in range(proposed.shape[1]):
            row = own_row(words, proposed[query, at])
            if row >= 0:
                close = _read(words, passages[row], passages[row + 1], queries, scratch)
                for place in range(bounds[query], bounds[query + 1]):
                    if counts[place, _USES]:
                        signals[MATCHES, query, at] += roles[place] <= PAIR
                        signals[RARE, query, at] += rare[place]
                bm25, pairs = _take_scores(counts, queries, query, norm_of(norms, row))
                signals[WORDS, query, at] = bm25 + CLOSE * close + PAIRS * pairs
                signals[BM25, query, at] = bm25


@kernel
def passage_word_scores(words: Words, queries: Queries, query: int, passages: Counts) -> Array:
    """Return `words` for some passages, at a norm of 1."""
    bounds, terms = queries[0], queries[1]
    table, counts, ring = _scratch(terms)
    scratch = table, fill_table(table, terms, bounds[query], bounds[query + 1]), counts, ring
    scores = np.empty(len(passages))
    for at, passage in enumerate(passages):
        close = _read(words, passage, passage + 1, queries, scratch)
        bm25, pairs = _take_scores(counts, queries, query, 1.0)
        scores[at] = bm25 + CLOSE * close + PAIRS * pairs
    return scores


@kernel
def _scratch(terms: Ids) -> tuple[Ids, Ids, Ids]:
    counts = np.zeros((len(terms), _RECENT + 1), np.int32)
    return np.empty(table_size(len(terms)), np.int32), counts, np.empty(SPAN, np.int32)


@inline
def _read(words: Words, first: int, last: int, queries: Queries, scratch: Scratch) -> float:
    """Count the query's terms in a range of passages, and return `close`.

    `ring` holds the places in `terms` of the last `SPAN` uncommon words.
    """
    tokens, bounds, _, word_terms, roles = words[:5]
    _, terms, _, strengths, _, previous = queries[:6]
    table, mask, counts, ring = scratch
    for at in range(SPAN):
        ring[at] = -1
    recent = close = 0.0
    seen, neighbour, adjacent, was_common = 0, -1, -1, False
    for at in range(bounds[first], bounds[last]):
        word = word_at(tokens, at)
        place = place_of(word, word_terms, table, mask, terms)
        role = roles[np.uint64(word_terms[np.uint64(word)])] if word >= 0 else 0
        if place >= 0:
            counts[place, _USES] += 1
            if adjacent >= 0 and place == adjacent + 1 and (was_common or role == COMMON):
                counts[place, _BESIDE] += 1
        adjacent, was_common = place, role == COMMON
        if role > SEGMENT:
            continue
        leaving, ring[np.uint64(seen) % SPAN] = ring[np.uint64(seen) % SPAN], place
        if leaving >= 0:
            counts[leaving, _RECENT] -= 1
            recent -= strengths[leaving] * (counts[leaving, _RECENT] == 0)
        if place >= 0:
            recent += strengths[place] * (counts[place, _RECENT] == 0)
            close = max(close, recent)
            counts[place, _PAIRED] += neighbour >= 0 and neighbour == previous[place]
            counts[place, _RECENT] += 1
        seen, neighbour = seen + 1, place
    return close


@inline
def _take_scores(
    counts: Ids, queries: Queries, query: int, norm: float | np.float32
) -> tuple[float, float]:
    """Return BM25 and `pairs`, and clear the counts."""
    bounds, _, weights, strengths, _, previous = queries[:6]
    bm25 = pairs = 0.0
    for place in range(bounds[query], bounds[query + 1]):
        if counts[place, _USES]:
            bm25 += weights[place] * impact(counts[place, _USES], norm)
            if counts[place, _PAIRED]:
                lower = min(strengths[place], strengths[previous[place]])
                pairs += lower * impact(counts[place, _PAIRED], norm)
            if counts[place, _BESIDE]:
                higher = max(strengths[place], strengths[place - 1])
                share = BESIDE / (bounds[query + 1] - bounds[query])
                pairs += share * higher * impact(counts[place, _BESIDE], norm)
            for column in range(_RECENT + 1):
                counts[place, column] = 0
    return bm25, pairs
