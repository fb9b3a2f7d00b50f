"""fastText: word2vec in which a word is the mean of its own row and its character n-grams' rows.

Only buckets that some word uses get a row. The rows are in four runs: the base's words, the base's
buckets, new words, new buckets.
"""

import numpy as np

from wordkiln.core.context import Built, JobContext
from wordkiln.training.embeddings.stages import build_words
from wordkiln.training.embeddings.start import Start
from wordkiln.training.embeddings.trained import Trained
from wordkiln.training.kernels.random_rows import add_noise, word_keys
from wordkiln.training.kernels.rows import new_rows, row_bytes
from wordkiln.training.memory import require_memory
from wordkiln.vectors.subwords import NgramHasher, Subwords
from wordkiln.words.spec.fasttext import FastTextJob, FastTextParams
from wordkiln.words.train.kernels.bags import Inputs, compose_all
from wordkiln.words.train.prediction import learn_to_predict


def build(job: FastTextJob, context: JobContext) -> Built:
    return build_words(job, context, train)


def train(params: FastTextParams, start: Start, context: JobContext) -> Trained:
    size, dim = len(start.corpus.words), params.dim
    base = start.base.subwords if start.base else None
    hasher = NgramHasher(params.min_n, params.max_n, params.buckets)
    starts, found = hasher.hash(start.corpus.words)
    old_buckets = base.bucket_ids if base else found[:0]
    buckets = np.concatenate([old_buckets, np.setdiff1d(found, old_buckets)])
    # Every input row and its stored copy; the same for output rows; and the words' vectors.
    require_memory(
        (2 * len(buckets) + 6 * size) * row_bytes(dim),
        "Lower dim, buckets, max_n or max_vocab, or raise min_count",
    )

    inherited = start.inherited + len(old_buckets)
    row_of_word = np.r_[: start.inherited, inherited : size + len(old_buckets)]
    row_of_bucket = np.r_[
        start.inherited : inherited, size + len(old_buckets) : size + len(buckets)
    ]
    new_buckets = buckets[len(old_buckets) :].astype(np.uint64)
    keys = np.concatenate([word_keys(start.corpus.words[start.inherited :]), new_buckets])
    rising = np.argsort(buckets)
    buckets, row_of_bucket = buckets[rising], row_of_bucket[rising]
    rows = new_rows(size + len(buckets), dim)
    add_noise(rows[inherited:], dim, keys, 1 / dim, params.seed, start.threads)
    if base and start.base:
        old_words = start.corpus.words[: start.inherited]
        rows[: start.inherited, :dim] = base.own_rows(old_words, start.base.table)
        rows[start.inherited : inherited, :dim] = base.bucket_rows
    members = np.insert(row_of_bucket[np.searchsorted(buckets, found)], starts[:-1], row_of_word)
    inputs = Inputs(rows, starts + np.arange(size + 1), members.astype(np.int32), inherited)

    outcome = learn_to_predict("fasttext", inputs, params, start, context)
    vectors = new_rows(size, dim)
    compose_all(inputs, vectors)
    if start.base and params.freeze:
        # Composing them again would round differently from whatever made the base.
        vectors[: start.inherited, :dim] = start.base.vectors
    return Trained(
        start.vocabulary(),
        vectors[:, :dim],
        start.corpus.pipeline,
        Subwords(hasher, buckets, rows[row_of_bucket, :dim], rows[row_of_word, :dim]),
        outcome.rotated,
        outcome.unrotated,
        outcome.metrics | {"buckets_stored": len(buckets)},
    )
