"""The hybrid score of the documents that BM25 or the vectors have proposed.

    words = (BM25 + CLOSE × close + PAIRS × pairs) / the highest BM25
    first = words + COSINE × cos(query, document)
    score = first + FEEDBACK × sum over documents e of softmax(first / FOCUS)[e] × cos(e, document)

`close` is the most idf that the query's terms have within any 16 tokens of the document. `pairs`
is a BM25 score for each two neighbouring terms of the query, as neighbours, at the lower idf.
A document's vector is that of its passage nearest to the query.

The last term adapts itself to each query. Where one document is far ahead, the softmax is all
that document, and nothing is closer to it than itself: it stays first. Where many are level, the
term favours what the leaders have in common. docs/search.md says how the weights were chosen.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.heaps import offer, sort_heap
from wordkiln.jit.simd import LANES
from wordkiln.search.kernels.bm25 import Queries
from wordkiln.search.kernels.matching import Words, fill_table, place_of, prefetch_words, table_size
from wordkiln.search.kernels.postings import Postings, impact, inverse_frequency
from wordkiln.vectors.kernels.matrix_rows import Parts, add_row, dot_row, prefetch_row

CLOSE, PAIRS, COSINE, FEEDBACK, FOCUS = 0.3, 0.4, 0.6, 1.4, 0.1
SPAN = 16

Vectors = tuple[Parts, Floats]
"""The passages' vectors, and their lengths."""
Scratch = tuple[Ids, int, Floats, Ids, Ids]
"""A query's table of terms and its mask, each term's idf and counts, and `_read`'s ring."""

# The columns of a term's counts in one document: all of its uses, those that come just after the
# query's previous term, and those among the last `SPAN` tokens.
_USES, _PAIRED, _RECENT = range(3)


@kernel
def fuse(
    postings: Postings,
    words: Words,
    vectors: Vectors,
    queries: Queries,
    directions: Floats,
    proposed: Ids,
    k: int,
) -> tuple[Floats, Ids, Counts]:
    """Each query's best scores, their rows, and each row's nearest passage; then rows of -1.

    `proposed[q]` has distinct rows in rising order, and may have -1 anywhere.
    """
    bounds, terms, _ = queries
    width, norms = proposed.shape[1], postings[4]
    scores = np.full((len(proposed), k), -np.inf, np.float32)
    rows, shown = np.full(scores.shape, -1, np.int32), np.zeros(scores.shape, np.int64)
    table, ring = np.empty(table_size(len(terms)), np.int32), np.empty(SPAN, np.int32)
    counts, idf = np.zeros((len(terms), 3), np.int32), np.empty(len(terms), np.float32)
    firsts, cosines, nearest = np.empty(width), np.empty(width), np.empty(width, np.int64)
    leaders = np.empty((1, directions.shape[1] + LANES), np.float32)
    for query in range(len(proposed)):
        prefetch_words(words, proposed, query)
        start, end = bounds[query], bounds[query + 1]
        mask, highest = fill_table(table, terms, start, end), 1e-30
        for place in range(start, end):
            idf[place] = inverse_frequency(postings[0], terms[place], len(norms))
        for at in range(width):
            row = proposed[query, at]
            if row >= 0:
                prefetch_row(vectors[0], words[2][row])
                first, last = words[2][row], words[2][row + 1]
                scratch = table, mask, idf, counts, ring
                worded, bm25 = word_score(words, first, last, norms[row], queries, query, scratch)
                firsts[at], highest = worded, max(highest, bm25)
                nearest[at], cosines[at] = nearest_row(vectors, words[2], row, directions, query)
        for at in range(width):
            taken = proposed[query, at] >= 0
            firsts[at] = firsts[at] / highest + COSINE * cosines[at] if taken else -np.inf
        average_leaders(vectors, firsts, nearest, leaders[0])
        for at in range(width):
            if proposed[query, at] >= 0:
                likeness = cosine_of(vectors, nearest[at], leaders, 0)
                offer(scores, rows, query, k, firsts[at] + FEEDBACK * likeness, at)
        sort_heap(scores, rows, query, k)
        for rank in range(k):
            at = rows[query, rank]
            if at >= 0:
                rows[query, rank], shown[query, rank] = proposed[query, at], nearest[at]
    return scores, rows, shown


@inline
def word_score(
    words: Words, first: int, last: int, norm: float, queries: Queries, query: int, scratch: Scratch
) -> tuple[float, float]:
    """Return the BM25 score of a range of passages with `close` and `pairs` added, and without."""
    bounds, terms, weights = queries
    close = _read(words, first, last, terms, scratch)
    idf, counts = scratch[2], scratch[3]
    bm25, pairs = _take_scores(counts, weights, idf, bounds[query], bounds[query + 1], norm)
    return bm25 + CLOSE * close + PAIRS * pairs, bm25


@inline
def _read(words: Words, first: int, last: int, terms: Ids, scratch: Scratch) -> float:
    """Count the query's terms in a range of passages, and return `close`.

    `ring` holds the places in `terms` of the last `SPAN` tokens.
    """
    tokens, bounds, _, word_terms = words
    table, mask, idf, counts, ring = scratch
    for at in range(SPAN):
        ring[at] = -1
    recent = close = 0.0
    previous = -1
    for at in range(bounds[first], bounds[last]):
        place = place_of(tokens[np.uint64(at)], word_terms, table, mask, terms)
        leaving, ring[np.uint64(at) % SPAN] = ring[np.uint64(at) % SPAN], place
        if leaving >= 0:
            counts[leaving, _RECENT] -= 1
            recent -= idf[leaving] * (counts[leaving, _RECENT] == 0)
        if place >= 0:
            recent += idf[place] * (counts[place, _RECENT] == 0)
            close = max(close, recent)
            counts[place, _USES] += 1
            counts[place, _PAIRED] += previous >= 0 and place == previous + 1
            counts[place, _RECENT] += 1
        previous = place
    return close


@inline
def _take_scores(
    counts: Ids, weights: Floats, idf: Floats, start: int, end: int, norm: float
) -> tuple[float, float]:
    """BM25 and `pairs`. The counts are cleared."""
    bm25 = pairs = 0.0
    for place in range(start, end):
        if counts[place, _USES]:
            bm25 += weights[place] * impact(counts[place, _USES], norm)
            if counts[place, _PAIRED]:
                pairs += min(idf[place], idf[place - 1]) * impact(counts[place, _PAIRED], norm)
            counts[place, _USES] = counts[place, _PAIRED] = counts[place, _RECENT] = 0
    return bm25, pairs


@inline
def nearest_row(
    vectors: Vectors, passages: Counts, row: int, directions: Floats, query: int
) -> tuple[int, float]:
    best, highest = passages[row], -np.inf
    for passage in range(passages[row], passages[row + 1]):
        cosine = cosine_of(vectors, passage, directions, query)
        if cosine > highest:
            best, highest = passage, cosine
    return best, highest


@inline
def cosine_of(vectors: Vectors, passage: int, directions: Floats, query: int) -> float:
    matrix, lengths = vectors
    length = lengths[passage]
    return dot_row(matrix, passage, directions, query) / length if length > 0 else 0.0


@inline
def average_leaders(vectors: Vectors, firsts: Array, nearest: Counts, mean: Floats) -> None:
    matrix, lengths = vectors
    top, total = -np.inf, 0.0
    for at in range(len(firsts)):
        top = max(top, firsts[at])
    for at in range(len(mean)):
        mean[at] = 0
    for at in range(len(firsts)):
        # Further behind than this, a document's share is under a millionth.
        if firsts[at] > top - 14 * FOCUS:
            share = np.exp((firsts[at] - top) / FOCUS)
            total += share
            if lengths[nearest[at]] > 0:
                add_row(matrix, nearest[at], np.float32(share / lengths[nearest[at]]), mean)
    for at in range(len(mean) if total else 0):
        mean[at] /= total
