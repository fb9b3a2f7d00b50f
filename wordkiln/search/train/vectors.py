"""A vector for each passage of an index, and the copy of the model that made them."""

from collections.abc import Callable, Iterable, Iterator
from operator import add

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.jit.arrays import Array, Arrays, Floats, Ids
from wordkiln.jit.strings import END, join_spans
from wordkiln.runtime.resources import available_cores
from wordkiln.search.dense import MODEL_PREFIX, PASSAGE_PREFIX, PassageVectors
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.queries import SEGMENT
from wordkiln.search.roles import term_roles
from wordkiln.search.spec import IndexJob
from wordkiln.search.train.inverting import Terms, term_batches
from wordkiln.search.train.spool import Spool, row_ranges
from wordkiln.text.analysis import is_extra
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, as_stream
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.contrastive.table import learn_table
from wordkiln.training.ivf.build import SAMPLE, Index, index_rows
from wordkiln.vectors.copies import store_copy, table_encoder, under
from wordkiln.vectors.encoder import Encoder
from wordkiln.vectors.exact import Search, store_rows
from wordkiln.vectors.ivf import TUNED_K
from wordkiln.vectors.pooling import Pooled, Pooler, pooling_weights
from wordkiln.vectors.spec import ContrastiveParams

# Rarer terms than these are left to BM25, which bounds the table's memory.
MAX_LEARNED_TERMS = 100_000
# A large corpus gets fewer passes, down to one, so that about this many tokens are trained on.
_TRAINED_TOKENS = 20_000_000
_EPOCHS, _TEMPERATURE = 10, 0.15
_PASSAGES_AT_ONCE = 4096
# The approximate index is tuned on runs of this many words, as short queries are the hardest.
_QUERY_WORDS = 2, 8


def learn_vectors(
    store: DocumentStore,
    terms: Terms,
    vocabulary: Vocabulary,
    pipeline: TextPipeline,
    job: IndexJob,
    context: JobContext,
) -> tuple[Encoder, Iterator[Floats]]:
    """Return a contrastive table over the most frequent terms, and the passages' vectors."""
    assert vocabulary.document_frequencies is not None
    params, is_learned = job.params, _learned_words(store, terms, vocabulary, pipeline)
    chosen = np.unique(terms.of_words[is_learned])[:MAX_LEARNED_TERMS]
    words, size = [terms.strings[term] for term in chosen.tolist()], len(chosen)
    frequencies = vocabulary.document_frequencies[chosen]
    learned = Vocabulary.build(words, terms.counts[chosen], frequencies, len(store))
    word_rows = np.where(is_learned, chosen.searchsorted(terms.of_words), size).astype(np.int32)
    text = Spool(context.scratch, np.int32)
    for ids, _, _ in term_batches(store, word_rows):
        text.append(ids[ids < size])
    settings = ContrastiveParams(
        dim=params.dim,
        epochs=min(max(_TRAINED_TOKENS // text.size, 1), _EPOCHS),
        temperature=_TEMPERATURE,
        seed=params.seed,
    )
    weights = pooling_weights(learned, np.arange(size), "tfidf")
    threads = params.threads or available_cores()
    table, _ = learn_table(text.array(), weights, settings, threads, context, words=words)
    encoder = table_encoder(learned, table, pipeline)
    stems = Spans.of(as_stream([*words, ""]))
    pooler = Pooler(learned, table, None)

    def pool(ids: Ids) -> Floats:
        pooled = Pooled.empty(int(np.count_nonzero(ids == END)), params.dim)
        stream = join_spans(*stems.select(ids[ids < size]))
        pooler.pool(stream, "tfidf", True, pooled.select(slice(None)))
        return pooled.vectors

    blocks = (ids for ids, _, _ in term_batches(store, word_rows))
    return encoder, context.mapper(threads)(pool, blocks)


def _learned_words(
    store: DocumentStore, terms: Terms, vocabulary: Vocabulary, pipeline: TextPipeline
) -> Array:
    """Return the mask of the words to learn from. Common and extra ones would blur a passage."""
    is_learned = term_roles(pipeline, vocabulary)[terms.of_words] <= SEGMENT
    if pipeline.rules.search:
        is_learned &= [not is_extra(word) for word in store.words.strings()]
    return is_learned if is_learned.any() else ~is_learned


def embed_texts(
    store: DocumentStore, encoder: Encoder, job: IndexJob, context: JobContext
) -> Iterator[Floats]:
    """Yield the passages' vectors from another model's encoder, which tokenises them itself."""

    def embed(passages: tuple[int, int]) -> Floats:
        first, last = passages
        texts = store.texts(range(first, last), range(first + 1, last + 1))
        contexts = store.contexts(range(first, last))
        return encoder.encode([*map(add, contexts, texts)], "document").vectors

    return context.mapper(job.params.threads)(embed, row_ranges(store.token_bounds, 1 << 17))


def kept_vectors(base: PassageVectors, kept: Array) -> Iterator[Floats]:
    """Yield the vectors of the base's passages that the mask `kept` marks."""
    for first in range(0, len(kept), _PASSAGES_AT_ONCE):
        some = slice(first, first + _PASSAGES_AT_ONCE)
        yield base.table[some][kept[some]]


def store_vectors(
    encoder: Encoder,
    blocks: Iterable[Floats],
    passages: int,
    job: IndexJob,
    context: JobContext,
) -> dict[str, Array]:
    matrix = Spool(context.scratch, np.float32)
    for block in blocks:
        matrix.append(block)
        context.monitor.report(Progress("embedding", matrix.size / encoder.dim / passages))
    rows = store_rows(matrix.array().reshape(passages, encoder.dim), job.storage)
    if not rows["norms"].any():
        context.monitor.warn(
            "params.vectors knows no word of these documents, so only BM25 will find them. "
            "Choose a model of their language, or learn."
        )
    prefixed = {PASSAGE_PREFIX + name: array for name, array in rows.items()}
    return prefixed | store_copy(encoder, MODEL_PREFIX, job.storage)


def index_passages(
    arrays: Arrays,
    prefix: str,
    store: DocumentStore,
    encode: Callable[[list[str]], Floats],
    job: IndexJob,
    context: JobContext,
) -> Index:
    """Return the approximate index of the rows under `prefix`, tuned on words from passages."""
    random, texts = np.random.default_rng(0), []
    for passage in random.integers(len(store.token_bounds) - 1, size=SAMPLE):
        tokens = store.tokens[store.token_bounds[passage] : store.token_bounds[passage + 1] - 1]
        length = int(random.integers(*_QUERY_WORDS, endpoint=True))
        start = random.integers(max(len(tokens) - length, 0), endpoint=True)
        texts.append(" ".join(store.words.select(tokens[start : start + length].astype(np.int64))))
    samples = {"recall_at_10": [Search(direction, TUNED_K) for direction in encode(texts)]}
    threads, rows = job.params.threads or available_cores(), under(arrays, prefix)
    clusters, metrics = index_rows(rows, samples, threads, context.monitor)
    return {prefix + name: array for name, array in clusters.items()}, metrics
