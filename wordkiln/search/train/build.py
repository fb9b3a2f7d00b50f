"""Building an index: read the documents, merge them with a base's, invert them and embed them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from wordkiln.core.context import Built, JobContext, Progress
from wordkiln.core.specs.job import LEARN
from wordkiln.encoders.copies import describe_encoder, store_encoder
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays, Floats
from wordkiln.search.dense import PART_PREFIX, PASSAGE_PREFIX
from wordkiln.search.documents import DocumentStore
from wordkiln.search.fields.keys import index_fields
from wordkiln.search.model import Index
from wordkiln.search.spec import IndexJob
from wordkiln.search.train import parts, vectors
from wordkiln.search.train.collection import Collection
from wordkiln.search.train.inverting import Terms, find_terms, invert
from wordkiln.search.train.packing import pack
from wordkiln.search.train.reading import kept_from_base, read_documents
from wordkiln.search.train.rebuilding import analyzed_again, sample_of
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.rules import Rules
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.corpus.counting import no_words
from wordkiln.training.corpus.language import settle_language
from wordkiln.vectors.copies import open_encoder
from wordkiln.vectors.encoder import Encoder


@dataclass(frozen=True)
class _Update:
    base: Index
    kept: Array
    """The mask of the base's documents that stay."""


def build(job: IndexJob, context: JobContext) -> Built:
    params, base = job.params, Index(context.base) if context.base else None
    if base and params.rebuild:
        job = job.model_copy(update={"text": settle_language(job, sample_of(base.store))})
    rules = Rules.current(job.text)._replace(search=job.text.tokenizer == "auto")
    pipeline = base.pipeline if base and not params.rebuild else TextPipeline(job.text, rules=rules)
    if base and context.vectors and not base.store.has_text:
        raise InvalidInput(
            f"The base, {job.base}, stores no text to embed with another model. Leave "
            "params.vectors out to keep its vectors, or build the index anew.",
            param="params.vectors",
        )
    # Only the encoder's work goes to a cluster, and only that work is worth resuming.
    encoding_context = context
    if params.encoder:
        context = replace(context, cluster=None, checkpoint=None)
    numbered = int(base.version.arrays["numbered"][0]) if base else 0
    needs_text = bool(params.store_text or params.encoder or params.rebuild)
    needs_text |= params.vectors not in (None, LEARN)
    new, figures = read_documents(job, context, pipeline, numbered, needs_text)
    store = new
    update = _Update(base, kept_from_base(base.store, new, job, context)) if base else None
    if update:
        store = _merge(update, new, needs_text, context)
    if params.rebuild:
        store = analyzed_again(store, pipeline, job, context)
    if not len(store.words):
        raise _nothing_left() if base else no_words(job)
    encoder = parts.choose_encoder(job, context, store if store.has_text else new, base)

    terms = find_terms(store, pipeline)
    arrays = {**store.arrays, **pipeline.arrays(), "numbered": np.array([numbered + len(new)])}
    arrays |= invert(store, terms, params.k1, params.b, context)
    if store.field_names:
        arrays |= index_fields(
            store, lambda done: context.monitor.report(Progress("indexing fields", done))
        )
    dim = 0
    if params.vectors:
        model, rows = _word_vectors(store, new, update, terms, arrays, pipeline, job, context)
        arrays |= vectors.store_vectors(model, rows, int(store.passages[-1]), job, context)
        dim = model.dim
        if job.index == "approximate":
            clusters, found = vectors.index_passages(
                arrays, PASSAGE_PREFIX, store, partial(_query_vectors, model), job, context
            )
            arrays, figures = arrays | clusters, figures | found
    if encoder:
        kept = update.kept if update else None
        stored, encoded = parts.encode_parts(encoder, store, new, base, kept, job, encoding_context)
        arrays |= stored | store_encoder(encoder)
        dim = encoder.dim
        if job.index == "approximate":
            encode = partial(encoder.unit_vectors, input_type="query", threads=params.threads)
            clusters, found = vectors.index_passages(
                arrays, PART_PREFIX, store, encode, job, context
            )
            arrays, figures = arrays | clusters, figures | found
        figures |= {"encoder": describe_encoder(encoder), "encoded": encoded}
    arrays = pack(arrays, job, context)

    passages = int(store.passages[-1])
    metrics = {"documents": len(store), "passages": passages, "tokens": int(terms.counts.sum())}
    if update:
        replaced = int((update.base.store.find(new.ids.strings()) >= 0).sum())
        removed = int((~update.kept).sum()) - replaced
        metrics |= {"added": len(new) - replaced, "replaced": replaced, "removed": removed}
    return Built(
        arrays, dim, len(terms.counts), metrics | figures, {"spec": job.model_dump(mode="json")}
    )


def _word_vectors(
    store: DocumentStore,
    new: DocumentStore,
    update: _Update | None,
    terms: Terms,
    arrays: Arrays,
    pipeline: TextPipeline,
    job: IndexJob,
    context: JobContext,
) -> tuple[Encoder, Iterable[Floats]]:
    """Return the word table of `params.vectors`, and the passages' vectors in blocks."""
    if job.params.vectors == LEARN:
        vocabulary = Vocabulary.from_arrays(arrays)
        return vectors.learn_vectors(store, terms, vocabulary, pipeline, job, context)
    if context.vectors:
        model = open_encoder(context.vectors)
        return model, vectors.embed_texts(store, model, job, context)
    # The model that the base named may be gone, but the base has its own copy.
    assert update
    earlier, sizes = update.base.engine.vectors, np.diff(update.base.store.passages)
    assert earlier
    old = vectors.kept_vectors(earlier, update.kept.repeat(sizes))
    return earlier.encoder, chain(old, vectors.embed_texts(new, earlier.encoder, job, context))


def _query_vectors(model: Encoder, texts: list[str]) -> Floats:
    return model.encode(texts, "query").vectors


def _merge(
    update: _Update, new: DocumentStore, needs_text: bool, context: JobContext
) -> DocumentStore:
    """Return the base's documents that stay, and then the new ones."""
    old = update.base.store
    names = list(dict.fromkeys([*old.field_names, *new.field_names]))
    merged = Collection(context.scratch, names, needs_text and old.has_text)
    merged.copy(old, update.kept, context.monitor)
    merged.copy(new, np.ones(len(new), bool), context.monitor)
    return merged.finish()


def _nothing_left() -> InvalidInput:
    return InvalidInput(
        "No document with a word would be left in the index. Remove fewer, or delete the model.",
        param="params.remove",
    )
