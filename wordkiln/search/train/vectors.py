"""What only a job does for an index's vectors: learning a table, and the approximate index."""

from typing import Any

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.core.specs.job import LEARN
from wordkiln.jit.arrays import Array, Arrays, Floats, Ids
from wordkiln.jit.strings import END, join_spans
from wordkiln.runtime.resources import available_cores
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.queries import SEGMENT
from wordkiln.search.model import Index
from wordkiln.search.models import MODEL_PREFIX, Models
from wordkiln.search.roles import Roles
from wordkiln.search.spec import IndexJob
from wordkiln.search.writing.drafts import Embedded, gathered
from wordkiln.search.writing.inverting import Terms, term_batches
from wordkiln.search.writing.spool import Spool, Workspace
from wordkiln.text.analysis import is_extra
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, as_stream
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.contrastive.table import learn_table
from wordkiln.training.ivf.build import SAMPLE, index_rows
from wordkiln.training.ivf.build import Index as IvfIndex
from wordkiln.vectors.copies import store_copy, table_encoder, under
from wordkiln.vectors.encoder import Encoder
from wordkiln.vectors.exact import Search
from wordkiln.vectors.ivf import TUNED_K
from wordkiln.vectors.matrices import open_matrix
from wordkiln.vectors.pooling import Pooled, Pooler, pooling_weights
from wordkiln.vectors.spec import ContrastiveParams

# Rarer terms than these are left to BM25, which bounds the table's memory.
MAX_LEARNED_TERMS = 100_000
# A large corpus gets fewer passes, down to one, so that about this many tokens are trained on.
_TRAINED_TOKENS = 20_000_000
_EPOCHS, _TEMPERATURE = 10, 0.15
# The approximate index is tuned on runs of this many words, as short queries are the hardest.
_QUERY_WORDS = 2, 8


def learn_vectors(
    store: DocumentStore,
    terms: Terms,
    vocabulary: Vocabulary,
    pipeline: TextPipeline,
    job: IndexJob,
    context: JobContext,
    space: Workspace,
) -> tuple[Encoder, Embedded]:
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
    shape = int(store.passages[-1]), params.dim
    return encoder, gathered(space.mapper(pool, blocks), shape, space)


def _learned_words(
    store: DocumentStore, terms: Terms, vocabulary: Vocabulary, pipeline: TextPipeline
) -> Array:
    """Return the mask of the words to learn from. Common and extra ones would blur a passage."""
    is_learned = Roles(pipeline).of(vocabulary)[terms.of_words] <= SEGMENT
    if pipeline.rules.search:
        is_learned &= [not is_extra(word) for word in store.words.strings()]
    return is_learned if is_learned.any() else ~is_learned


def finish_merged(index: Index, job: IndexJob, context: JobContext) -> IvfIndex:
    """Return the arrays of an index whose first segment was just merged, and any new metrics.

    A learned table loses the words that no document has now, which leaves all vectors as they are.
    """
    arrays = dict(index.version.arrays)
    if job.params.vectors == LEARN:
        own = under(arrays, MODEL_PREFIX)
        old = Vocabulary.from_arrays(own)
        words = old.words()
        if not (kept := index.segments.look_up_all(words).frequencies > 0).all():
            rows = np.flatnonzero(kept | ~kept.any() & (np.arange(len(kept)) == 0))
            # A table has at least one word, so an empty index keeps a row under no real word.
            words = [words[row] if kept[row] else "-" for row in rows.tolist()]
            counts = own["vocab_counts"][rows], own["vocab_document_frequencies"][rows]
            vocabulary = Vocabulary.build(words, *counts, old.documents)
            table = table_encoder(vocabulary, open_matrix("vectors", own)[rows], index.pipeline)
            arrays |= store_copy(table, MODEL_PREFIX, job.storage)
    clusters, metrics = index_passages(arrays, job, context)
    return arrays | clusters, metrics


def index_passages(arrays: Arrays, job: IndexJob, context: JobContext) -> IvfIndex:
    """Return any approximate indexes of the first segment, tuned on words from its passages."""
    clusters: dict[str, Array] = {}
    metrics: dict[str, Any] = {}
    if job.index != "approximate" or not (store := DocumentStore(arrays)).words:
        return clusters, metrics
    random, texts, models = np.random.default_rng(0), [], Models(job.text, arrays)
    for passage in random.integers(len(store.token_bounds) - 1, size=SAMPLE):
        tokens = store.tokens[store.token_bounds[passage] : store.token_bounds[passage + 1] - 1]
        length = int(random.integers(*_QUERY_WORDS, endpoint=True))
        start = random.integers(max(len(tokens) - length, 0), endpoint=True)
        texts.append(" ".join(store.words.select(tokens[start : start + length].astype(np.int64))))
    threads = job.params.threads or available_cores()
    for model in models.all:
        directions = model.encode(texts, threads).vectors
        samples = {"recall_at_10": [Search(direction, TUNED_K) for direction in directions]}
        own, found = index_rows(under(arrays, model.prefix), samples, threads, context.monitor)
        clusters |= {model.prefix + name: array for name, array in own.items()}
        metrics |= found
    return clusters, metrics
