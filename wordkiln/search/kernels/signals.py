"""The parts of the hybrid score, one kernel each, for `search.blending` to weigh.

`proposed[q]` lists query q's candidate documents, and may have -1 anywhere. Results have its
shape, with zeros where it has -1.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES
from wordkiln.search.kernels.bm25 import Queries
from wordkiln.search.kernels.fusion import (
    SPAN,
    Vectors,
    average_leaders,
    cosine_of,
    nearest_row,
    word_score,
)
from wordkiln.search.kernels.matching import Words, fill_table, table_size
from wordkiln.search.kernels.postings import Postings, inverse_frequency


@kernel
def word_scores(
    postings: Postings, words: Words, queries: Queries, proposed: Ids
) -> tuple[Array, Array]:
    """Return each candidate's BM25 score with `close` and `pairs` added, and without."""
    bounds, terms, _ = queries
    passages, norms = words[2], postings[4]
    scores, plain = np.zeros(proposed.shape), np.zeros(proposed.shape)
    table, ring = np.empty(table_size(len(terms)), np.int32), np.empty(SPAN, np.int32)
    counts, idf = np.zeros((len(terms), 3), np.int32), np.empty(len(terms), np.float32)
    _fill_idf(postings, terms[: bounds[-1]], idf)
    for query in range(len(proposed)):
        mask = fill_table(table, terms, bounds[query], bounds[query + 1])
        for at in range(proposed.shape[1]):
            row = proposed[query, at]
            if row >= 0:
                first, last = passages[row], passages[row + 1]
                scores[query, at], plain[query, at] = word_score(
                    words, first, last, norms[row], queries, query, (table, mask, idf, counts, ring)
                )
    return scores, plain


@kernel
def passage_word_scores(
    postings: Postings, words: Words, queries: Queries, query: int, passages: Counts
) -> Array:
    """Return each passage's BM25 score at a norm of 1, with `close` and `pairs` added."""
    bounds, terms, _ = queries
    table, ring = np.empty(table_size(len(terms)), np.int32), np.empty(SPAN, np.int32)
    counts, idf = np.zeros((len(terms), 3), np.int32), np.empty(len(terms), np.float32)
    _fill_idf(postings, terms[: bounds[query + 1]], idf)
    scratch = table, fill_table(table, terms, bounds[query], bounds[query + 1]), idf, counts, ring
    scores = np.empty(len(passages))
    for at, passage in enumerate(passages):
        scores[at] = word_score(words, passage, passage + 1, 1.0, queries, query, scratch)[0]
    return scores


@kernel
def nearest_cosines(
    vectors: Vectors, bounds: Counts, directions: Floats, proposed: Ids
) -> tuple[Array, Counts]:
    """Return each candidate's highest cosine, and the row that has it.

    Document d has the rows of `vectors` from `bounds[d]` up to `bounds[d + 1]`.
    """
    cosines, rows = np.zeros(proposed.shape), np.zeros(proposed.shape, np.int64)
    for query in range(len(proposed)):
        for at in range(proposed.shape[1]):
            if proposed[query, at] >= 0:
                rows[query, at], cosines[query, at] = nearest_row(
                    vectors, bounds, proposed[query, at], directions, query
                )
    return cosines, rows


@kernel
def feedback_cosines(vectors: Vectors, scores: Array, rows: Counts) -> Array:
    """Return the mean cosine of each of `rows` with the others, weighted by a softmax of `scores`.

    A score of -inf marks a place with no candidate.
    """
    cosines = np.zeros(scores.shape)
    leaders = np.empty((1, vectors[0][3] + LANES), np.float32)
    for query in range(len(scores)):
        average_leaders(vectors, scores[query], rows[query], leaders[0])
        for at in range(scores.shape[1]):
            if scores[query, at] > -np.inf:
                cosines[query, at] = cosine_of(vectors, rows[query, at], leaders, 0)
    return cosines


@kernel
def best_passages(
    postings: Postings,
    words: Words,
    vectors: Vectors,
    starts: Counts,
    queries: Queries,
    directions: Floats,
    weights: Array,
    hits: Ids,
) -> Counts:
    """Return each hit's best passage, by `weights[q]` times its cosine and its word score.

    Passage p has the rows of `vectors` from `starts[p]` up to `starts[p + 1]`.
    """
    bounds, terms, _ = queries
    passages, shown = words[2], np.zeros(hits.shape, np.int64)
    table, ring = np.empty(table_size(len(terms)), np.int32), np.empty(SPAN, np.int32)
    counts, idf = np.zeros((len(terms), 3), np.int32), np.empty(len(terms), np.float32)
    _fill_idf(postings, terms[: bounds[-1]], idf)
    for query in range(len(hits)):
        mask = fill_table(table, terms, bounds[query], bounds[query + 1])
        for at in range(hits.shape[1]):
            row, best = hits[query, at], -np.inf
            if row < 0:
                break
            for passage in range(passages[row], passages[row + 1]):
                cosine = nearest_row(vectors, starts, passage, directions, query)[1]
                scratch = table, mask, idf, counts, ring
                worded = word_score(words, passage, passage + 1, 1.0, queries, query, scratch)[0]
                score = weights[query, 0] * cosine + weights[query, 1] * worded
                if score > best:
                    best, shown[query, at] = score, passage
    return shown


@inline
def _fill_idf(postings: Postings, terms: Ids, idf: Floats) -> None:
    for place in range(len(terms)):
        idf[place] = inverse_frequency(postings[0], terms[place], len(postings[4]))
