"""Choosing a classifier's features, and turning its rows into what the learner reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from unicodedata import category

import numpy as np

from wordkiln.classify.features import (
    Features,
    Sizes,
    root_idf,
    spelling_keys,
    word_lengths,
)
from wordkiln.classify.kernels.text_features import UNKNOWN, word_ngram_keys
from wordkiln.classify.spec import ClassifierParams
from wordkiln.classify.train.kernels.svm import Inputs
from wordkiln.core.context import JobContext, Progress
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.key_table import number_keys
from wordkiln.text.kernels.word_ids import renumber, tally
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.ranking import most_frequent
from wordkiln.text.streams import DOCUMENT_END, Spans
from wordkiln.text.tables import Interner
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.memory import require_memory

_BLOCK_CHARS = 1 << 20
# At the peak, for each token and each length of term: a key, its sorted copy and their counts.
_BYTES_PER_TERM = 24
# This fraction of a word's variance goes to the word, and the rest to its character n-grams.
_OWN_SHARE = 0.1


@dataclass(frozen=True)
class Featurized:
    features: Features
    vocabulary: Vocabulary
    inputs: Inputs
    """The feature matrix, with no dense columns yet."""
    variances: Floats
    """Each sparse feature's variance, before it is scaled by what it says about the labels."""
    fingerprints: Array
    """Each row's hash, equal for rows with the same words in any order and punctuation."""


def featurize(
    documents: list[str], pipeline: TextPipeline, params: ClassifierParams, context: JobContext
) -> Featurized:
    ids, seen = _tokenize(documents, pipeline, params, context)
    if not len(seen):
        raise InvalidInput(
            "The rows have no words. Check read.field, and the job's text settings.", param="files"
        )
    require_memory(
        _BYTES_PER_TERM * params.word_ngrams * len(ids),
        "Lower params.word_ngrams, or use fewer rows",
    )
    context.monitor.report(Progress("choosing features", 0))
    counts, frequencies = tally(ids, len(seen))
    order = most_frequent(seen.spans(), np.arange(len(seen)), counts, None)
    renumber(ids, np.argsort(order).astype(np.int32))
    words, counts, frequencies = seen.spans().select(order), counts[order], frequencies[order]
    # Words past the limit are learned from their character n-grams alone, like new words.
    known, texts = min(len(order), params.max_features), len(documents)
    kept = words.select(np.arange(known))

    ngrams = _frequent_ngrams(ids, known, params)
    sizes = Sizes(params.word_ngrams, params.min_n, params.max_n, len(ngrams), texts)
    char_slots, char_frequencies = _frequent_char_ngrams(words, frequencies, sizes, params)
    char_idf, no_idf = root_idf(char_frequencies, texts), np.empty(0, np.float32)
    table = Interner.of(kept).finish()
    features = Features(sizes, table, number_keys(ngrams), char_slots, no_idf, char_idf)

    context.monitor.report(Progress("choosing features", 0.5))
    counted = features.count(ids)
    gram_bounds, grams, shares = features.spell(words)
    terms = len(ngrams) + len(order)
    idf = root_idf(np.bincount(counted[1], minlength=terms), texts)
    idf[len(ngrams) + known :] = features.unseen_idf
    idf[len(ngrams) :] *= word_lengths(words)
    features = replace(features, idf=idf[: len(ngrams) + known].copy())
    rows = features.weigh(counted, idf[len(ngrams) + known :])

    variances = np.ones(terms + len(char_idf), np.float32)
    variances[len(ngrams) : terms] = np.where(np.diff(gram_bounds), _OWN_SHARE, 1)
    variances[len(ngrams) + known : terms] = 0
    variances[terms:] = 1 - _OWN_SHARE
    no_dense = np.empty((texts, 0), np.float32)
    inputs = Inputs(*rows, len(ngrams), gram_bounds, grams + np.int32(terms), shares, no_dense)
    strings = words.strings()
    vocabulary = Vocabulary.build(strings[:known], counts[:known], frequencies[:known], texts)
    return Featurized(features, vocabulary, inputs, variances, _fingerprints(ids, strings))


def _tokenize(
    documents: list[str], pipeline: TextPipeline, params: ClassifierParams, context: JobContext
) -> tuple[Ids, Interner]:
    sizes = np.cumsum(np.fromiter(map(len, documents), np.int64, len(documents)))
    splits = np.unique(np.searchsorted(sizes, np.arange(0, sizes[-1], _BLOCK_CHARS))).tolist()

    def blocks() -> Iterator[str]:
        for start, end in zip(splits, [*splits[1:], len(documents)], strict=True):
            yield DOCUMENT_END.join([*documents[start:end], ""])

    seen, parts = Interner(1 << 12), []
    for tokens in context.mapper(params.threads)(
        lambda block: Spans.of(pipeline.stream(block)), blocks()
    ):
        parts.append(seen.add(tokens))
        context.monitor.report(Progress("counting", len(parts) / len(splits)))
    return np.concatenate(parts), seen


def _frequent_ngrams(ids: Ids, words: int, params: ClassifierParams) -> Counts:
    keys = [word_ngram_keys(ids, words, length) for length in range(2, params.word_ngrams + 1)]
    if not keys:
        return np.empty(0, np.int64)
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    is_known = distinct != UNKNOWN
    kept: Counts = distinct[is_known][_largest(counts[is_known], params.max_features)]
    return kept


def _frequent_char_ngrams(
    words: Spans, frequencies: Counts, sizes: Sizes, params: ClassifierParams
) -> tuple[Counts, Array]:
    """Return the table of character n-grams, and the sum of their words' document frequencies."""
    bounds, keys = spelling_keys(words, sizes)
    distinct, numbers = np.unique(keys, return_inverse=True)
    counts = np.bincount(numbers, np.repeat(frequencies, np.diff(bounds)), len(distinct))
    kept = _largest(counts, params.max_features)
    return number_keys(distinct[kept]), counts[kept]


def _largest(counts: Array, limit: int) -> Counts:
    """Return the indices of the `limit` largest counts."""
    if len(counts) <= limit:
        return np.arange(len(counts))
    return np.argsort(-counts, kind="stable")[:limit]


def _fingerprints(ids: Ids, words: list[str]) -> Array:
    """Sum a random number for each word of each text. Punctuation and `END` count as 0."""
    keys = np.random.default_rng(0).integers(2**64, size=len(words) + 1, dtype=np.uint64)
    keys[np.array([len(word) == 1 and category(word)[0] == "P" for word in words] + [True])] = 0
    return np.add.reduceat(keys[ids], np.append(0, np.flatnonzero(ids < 0)[:-1] + 1))
