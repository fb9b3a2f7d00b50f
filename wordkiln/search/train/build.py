"""Building an index: read the documents, merge them with a base's, invert them and embed them."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from wordkiln.core.context import Built, JobContext
from wordkiln.core.specs.job import LEARN
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.search.documents import DocumentStore
from wordkiln.search.model import Index
from wordkiln.search.spec import IndexJob
from wordkiln.search.train import vectors
from wordkiln.search.train.collection import Collection
from wordkiln.search.train.fields import index_fields
from wordkiln.search.train.inverting import find_terms, invert
from wordkiln.search.train.reading import kept_from_base, read_documents
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.corpus.counting import no_words
from wordkiln.vectors.copies import open_encoder


@dataclass(frozen=True)
class _Update:
    base: Index
    kept: Array
    """The mask of the base's documents that stay."""


def build(job: IndexJob, context: JobContext) -> Built:
    params, base = job.params, Index(context.base) if context.base else None
    pipeline = base.pipeline if base else TextPipeline(job.text)
    if base and context.vectors and not base.store.has_text:
        raise InvalidInput(
            f"The base, {job.base}, stores no text to embed with another model. Leave "
            "params.vectors out to keep its vectors, or build the index anew.",
            param="params.vectors",
        )
    numbered = int(base.version.arrays["numbered"][0]) if base else 0
    needs_text = params.store_text or params.vectors not in (None, LEARN)
    store = new = read_documents(job, context, pipeline, numbered, needs_text)
    update = base and _Update(base, kept_from_base(base.store, new, job, context))
    if update:
        store = _merge(update, new, needs_text, context)
    if not len(store.words):
        raise _nothing_left() if base else no_words(job)

    terms = find_terms(store, pipeline)
    arrays = {**store.arrays, **pipeline.arrays(), "numbered": np.array([numbered + len(new)])}
    arrays |= invert(store, terms, params.k1, params.b, context) | index_fields(store, context)
    passages, dim, recalls = int(store.passages[-1]), 0, dict[str, Any]()
    if params.vectors:
        if params.vectors == LEARN:
            vocabulary = Vocabulary.from_arrays(arrays)
            model, rows = vectors.learn_vectors(store, terms, vocabulary, pipeline, job, context)
        elif context.vectors:
            model = open_encoder(context.vectors)
            rows = vectors.embed_texts(store, model, job, context)
        else:
            # The model that the base named may be gone, but the base has its own copy.
            assert update
            assert update.base.engine.vectors
            earlier, sizes = update.base.engine.vectors, np.diff(update.base.store.passages)
            model, old = (
                earlier.encoder,
                vectors.kept_vectors(earlier, update.kept.repeat(sizes)),
            )
            rows = chain(old, vectors.embed_texts(new, model, job, context))
        arrays |= vectors.store_vectors(model, rows, passages, job, context)
        dim = model.dim
        if job.index == "approximate":
            clusters, recalls = vectors.index_passages(arrays, store, model, job, context)
            arrays |= clusters
    if not params.store_text:
        arrays = {
            name: array for name, array in arrays.items() if name not in ("text", "text_bounds")
        }

    metrics = {"documents": len(store), "passages": passages, "tokens": int(terms.counts.sum())}
    if update:
        replaced = int((update.base.store.find(new.ids.strings()) >= 0).sum())
        removed = int((~update.kept).sum()) - replaced
        metrics |= {"added": len(new) - replaced, "replaced": replaced, "removed": removed}
    return Built(arrays, dim, len(terms.counts), metrics | recalls)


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
