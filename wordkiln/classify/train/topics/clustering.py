"""Giving each text a topic.

1. A text's vector joins three: a contrastive table's, that of a few LSA axes, and any encoder's.
2. Louvain's method finds communities in the graph of a sample's nearest neighbours.
3. Every text then moves, a few times, to the topic that best fits both its words, by naive Bayes
   without its own counts, and its vector.

docs/topics.md says how the numbers were chosen.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.classify.spec import TopicsParams
from wordkiln.classify.train.kernels.communities import add_by_group
from wordkiln.classify.train.terms import Terms
from wordkiln.classify.train.topics.graph import (
    Graph,
    communities,
    counted_communities,
    nearest_rows,
)
from wordkiln.core.context import JobContext, Progress
from wordkiln.jit.arrays import Array, Counts, Floats, read_only
from wordkiln.training.contrastive.examples import Passages
from wordkiln.training.contrastive.kernels.pooled import Sparse, multiply_sparse
from wordkiln.training.contrastive.lsa import main_axes
from wordkiln.training.contrastive.table import learn_table
from wordkiln.training.kernels.rows import new_rows
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.spec import ContrastiveParams

UNFIT = -1

_DIM, _EPOCHS, _TEMPERATURE = 48, 5, 0.3
_FEWEST_AXES, _USUAL_AXES, _MOST_AXES, _AXES_WEIGHT = 16, 24, 96, 0.7
# With an encoder, the learned vector has this length beside its own.
_LEARNED_WEIGHT = 0.45
_SAMPLE, _SAMPLE_PER_TOPIC, _MOST_SAMPLED = 6000, 30, 20_000
# Texts that fall into many groups at a low resolution have fine topics, and get a higher one.
_LOW_RESOLUTION, _GROUPS, _ENCODED_GROUPS = 0.5, 16, 9
# What a cosine counts for beside the words' log-likelihood, without an encoder and with one.
_COSINE, _ENCODED_COSINE = 4.0, 14.0
_ROUNDS, _SCORES_AT_ONCE = 6, 1 << 21
# A text fits no topic if its cosine is under this share of the usual one in its best.
_LEAST_FIT = 0.4


class Clustering(NamedTuple):
    topics: Counts
    """Each text's topic, or `UNFIT`."""
    vectors: Floats
    table: Floats
    """The learned vector of each term."""


def cluster(
    terms: Terms, encoded: Array | None, params: TopicsParams, context: JobContext
) -> Clustering:
    count = None if params.topics == "auto" else params.topics
    table, vectors = _vectors(terms, encoded, count, params.seed, context)
    rows, topics = np.flatnonzero(vectors.any(axis=1)), np.full(len(vectors), UNFIT)
    if len(rows) < 2:
        return Clustering(topics, vectors, table)
    context.monitor.report(Progress("clustering", 0))
    size = min(max(_SAMPLE, _SAMPLE_PER_TOPIC * (count or 0)), _MOST_SAMPLED, len(rows))
    sample = np.sort(np.random.default_rng(params.seed).choice(rows, size, replace=False))
    k = min(int(np.clip(size / (count or size) / 3, 15, 60)), max(size // 2 // (count or 3), 1))
    graph = Graph.of_neighbors(nearest_rows(vectors[sample], k, context.mapper(params.threads)))
    if not count:
        groups = int(communities(graph, _LOW_RESOLUTION, params.seed).max()) + 1
        resolution = groups / (_GROUPS if encoded is None else _ENCODED_GROUPS)
        topics[sample] = communities(graph, max(resolution, _LOW_RESOLUTION), params.seed)
    if count or not topics.max():
        topics[sample] = counted_communities(graph, vectors[sample], count or 2, params.seed)
    weight = _COSINE if encoded is None else _ENCODED_COSINE
    for turn in range(_ROUNDS):
        context.monitor.report(Progress("clustering", (1 + turn) / (1 + _ROUNDS)))
        moved, cosines = _reassign(terms, vectors, topics, weight)
        # A topic that would lose all of its texts keeps them, if the number of topics was given.
        emptied = bool(count) & (topics >= 0) & ~np.isin(topics, moved[rows])
        topics[rows] = np.where(emptied, topics, moved)[rows]
    usual = np.bincount(topics[rows], cosines[rows]) / np.bincount(topics[rows]).clip(1)
    topics[rows[cosines[rows] < _LEAST_FIT * usual[topics[rows]].clip(0)]] = UNFIT
    topics[topics >= 0] = np.unique(topics[topics >= 0], return_inverse=True)[1]
    return Clustering(topics, vectors, table)


def _vectors(
    terms: Terms, encoded: Array | None, count: int | None, seed: int, context: JobContext
) -> tuple[Floats, Floats]:
    rows, parts = len(terms.matrix.starts) - 1, []
    table = np.zeros((len(terms.stems), _DIM), np.float32)
    if terms.stems:
        settings = ContrastiveParams(dim=_DIM, epochs=_EPOCHS, temperature=_TEMPERATURE, seed=seed)
        # One thread learns the same table on every run.
        table, _ = learn_table(terms.ids, terms.weights, settings, 1, context, words=terms.stems)
        width = int(np.clip(count or _USUAL_AXES, _FEWEST_AXES, _MOST_AXES))
        passages = Passages.of_documents(read_only(terms.ids)).shortened()
        axes, _ = main_axes(passages, terms.weights, width + _FEWEST_AXES, seed, context.monitor)
        pooled = _times(terms.matrix, table), _times(terms.matrix, axes[:, :width])
        parts.append(
            unit_rows(np.hstack([unit_rows(pooled[0]), _AXES_WEIGHT * unit_rows(pooled[1])]))
        )
    if encoded is not None:
        parts = [encoded.astype(np.float32), *(_LEARNED_WEIGHT * part for part in parts)]
    return table, unit_rows(np.hstack(parts)) if parts else np.zeros((rows, 1), np.float32)


def _times(matrix: Sparse, dense: Array) -> Floats:
    width = dense.shape[1]
    padded, product = new_rows(len(dense), width), new_rows(len(matrix.starts) - 1, width)
    padded[:, :width] = dense
    multiply_sparse(product, matrix, padded)
    return product[:, :width]


def _reassign(terms: Terms, vectors: Floats, topics: Counts, weight: float) -> tuple[Counts, Array]:
    """Return each text's best topic, and its cosine with that topic's centre."""
    matrix, owners, count = terms.matrix, terms.owners, int(topics.max()) + 1
    sums, size = np.zeros((count, vectors.shape[1]), np.float32), len(terms.stems)
    add_by_group(sums, vectors, topics)
    centres, own, lengths = unit_rows(sums), topics[owners], np.diff(matrix.starts)
    keys = matrix.columns.astype(np.int64) * count + own
    counts = (
        np.bincount(keys[own >= 0], minlength=size * count).astype(np.float32).reshape(size, count)
    )
    counts += 0.05 + 0.02 * counts.sum(axis=1, keepdims=True)
    totals = counts.sum(axis=0)
    with np.errstate(all="ignore"):  # The result is not used for a text with no topic.
        others = np.log((counts[matrix.columns, own] - 1) / (totals[own] - lengths[owners]))
    alone, logs = np.bincount(owners, others, len(topics)), new_rows(size, count)
    logs[:, :count] = np.log(counts / totals)
    ones, is_empty = matrix._replace(values=np.ones_like(matrix.values)), ~sums.any(axis=1)
    best = np.empty_like(topics)
    cosines = np.empty(len(topics), np.float32)
    step = _SCORES_AT_ONCE // count
    for start in range(0, len(topics), step):
        some = slice(start, start + step)
        scores = new_rows(len(topics[some]), count)
        multiply_sparse(scores, ones._replace(starts=ones.starts[start : start + step + 1]), logs)
        scores, placed = scores[:, :count], np.flatnonzero(topics[some] >= 0)
        scores[placed, topics[some][placed]] = alone[some][placed]
        scores /= np.sqrt(lengths[some].clip(1), dtype=np.float32)[:, None]
        products = vectors[some] @ centres.T
        scores += weight * products
        scores[:, is_empty] = -np.inf
        best[some] = scores.argmax(axis=1)
        cosines[some] = products[np.arange(len(products)), best[some]]
    return best, cosines
