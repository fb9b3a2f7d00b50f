"""Building an index: as one new segment, or by adding a segment to a base."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wordkiln.core.context import Built, JobContext
from wordkiln.core.specs.job import LEARN
from wordkiln.encoders.copies import describe_encoder, store_encoder
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.encoders.train.encoding import encode_texts
from wordkiln.encoders.train.loading import job_encoder
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.search.documents import DocumentStore
from wordkiln.search.layout import NUMBERED
from wordkiln.search.model import Index
from wordkiln.search.models import MODEL_PREFIX
from wordkiln.search.segment import PART_PREFIX, PASSAGE_PREFIX
from wordkiln.search.spec import IndexJob
from wordkiln.search.train import vectors
from wordkiln.search.train.reading import deleted_from_base, read_documents
from wordkiln.search.train.rebuilding import analyzed_again, sample_of
from wordkiln.search.updating import merged, next_index
from wordkiln.search.writes import Counts
from wordkiln.search.writing.drafts import (
    Draft,
    Embedded,
    embed_texts,
    joined_documents,
    joined_vectors,
)
from wordkiln.search.writing.parts import encode_parts
from wordkiln.search.writing.segments import MergePolicy, SegmentWriter
from wordkiln.search.writing.spool import Workspace
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.rules import Rules
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.corpus.counting import no_words
from wordkiln.training.corpus.language import settle_language
from wordkiln.vectors.copies import open_encoder, store_copy

# A segment is written with these, so a job that changes one writes every document again.
_WRITTEN_WITH = ("vectors", "dim", "k1", "b", "store_text", "seed")


def build(job: IndexJob, context: JobContext) -> Built:
    return _Build(job, context).run()


def compact(version: StoredVersion, context: JobContext) -> StoredVersion:
    """Return the same version as one segment, in which nothing is left of a deleted document."""
    job, index = IndexJob.model_validate(version.manifest.spec), Index(version)
    whole = merged(index, MergePolicy(clusters=True, everything=True), _workspace(job, context))
    arrays, _ = vectors.finish_merged(whole, job, context)
    return StoredVersion(version.name, None, version.manifest, arrays)


def _workspace(job: IndexJob, context: JobContext) -> Workspace:
    return Workspace(context.scratch, context.monitor, context.mapper(job.params.threads))


class _Build:
    def __init__(self, job: IndexJob, context: JobContext) -> None:
        self._base = base = Index(context.base) if context.base else None
        if base and job.params.rebuild:
            text = settle_language(job, "\n".join(sample_of(base.segments.stores)))
            job = job.model_copy(update={"text": text})
        rules = Rules.current(job.text)._replace(search=job.text.tokenizer == "auto")
        keeps_rules = base and not job.params.rebuild
        self._pipeline = (
            base.pipeline if base and keeps_rules else TextPipeline(job.text, rules=rules)
        )
        if base and context.vectors and not base.segments.has_text:
            raise self._no_text(job, "to embed with another model", "params.vectors")
        # Only the encoder's work goes to a cluster, and only that work is worth resuming.
        self._job, self._encoding_context = job, context
        self._context = replace(context, cluster=None, checkpoint=None)
        self._space = _workspace(job, self._context)
        self._metrics: dict[str, Any] = {}

    def run(self) -> Built:
        job, base, context = self._job, self._base, self._context
        first = int(base.version.arrays[NUMBERED][0]) if base else 0
        # Without its text, a passage gets vectors only from a table that is being learned.
        needs_text = job.params.store_text or job.params.encoder or job.params.vectors != LEARN
        reading = job, context, self._pipeline, base.segments if base else None, first
        new, self._metrics = read_documents(*reading, has_text=bool(needs_text or base))
        drafts, deleted = [], np.empty(0, np.int64)
        if base:
            deleted, counts = deleted_from_base(base.segments, new, job, context)
            left = base.segments.without(deleted)
            drafts = [Draft.of(each) for each in left.live if each.documents]
            if not (left.tokens or len(new.words)):
                raise _nothing_left()
            self._metrics |= counts._asdict()
        elif not len(new.words):
            raise no_words(job)
        encoder = self._choose_encoder([*(draft.store for draft in drafts), new])
        if base and self._only_adds(base, encoder):
            return self._added(base, new, deleted, first + len(new), counts)
        return self._written_whole(drafts, new, encoder, first + len(new))

    def _choose_encoder(self, stores: list[DocumentStore]) -> Encoder | None:
        job, base = self._job, self._base
        if not job.params.encoder:
            return None
        encoder = job_encoder(job, self._context, sample_of(stores))
        if encoder and base and not (base.segments.has_text or self._has_encoded(encoder)):
            raise self._no_text(job, "for another encoder to read", "params.encoder")
        return encoder

    def _has_encoded(self, encoder: Encoder | None) -> bool:
        """Return whether the base has this encoder, or has none if the job has none."""
        own = self._base and self._base.models.pretrained
        return (own and own.encoder.content_hash) == (encoder and encoder.content_hash)

    def _only_adds(self, base: Index, encoder: Encoder | None) -> bool:
        job, before = self._job, IndexJob.model_validate(base.version.manifest.spec)
        is_alike = all(getattr(job.params, n) == getattr(before.params, n) for n in _WRITTEN_WITH)
        is_alike &= (job.storage, job.index) == (before.storage, before.index)
        is_update = (job.files or job.params.remove) and not job.params.rebuild
        return (
            bool(is_update and is_alike and self._has_encoded(encoder))
            and not self._context.vectors
        )

    def _added(
        self, base: Index, new: DocumentStore, deleted: Array, numbered: int, counts: Counts
    ) -> Built:
        own, models = {}, base.models
        if models.table and len(new):
            own[PASSAGE_PREFIX] = embed_texts(new, models.table.encoder, self._space)
        if models.pretrained:
            own[PART_PREFIX] = self._encode(models.pretrained.encoder, new)
        draft = Draft(new, np.ones(len(new), bool), own) if len(new) else None
        policy, name = MergePolicy(clusters=True), base.version.name
        index = next_index(base, draft, deleted, policy, self._space, name, numbered, counts)
        arrays, manifest = index.version.arrays, index.version.manifest
        if not any(index.segments.live[0].segment is each.segment for each in base.segments.live):
            arrays, figures = vectors.finish_merged(index, self._job, self._context)
            self._metrics |= figures
        return Built(arrays, manifest.dim, manifest.vocab_size, manifest.metrics | self._metrics)

    def _written_whole(
        self, old: list[Draft], new: DocumentStore, encoder: Encoder | None, numbered: int
    ) -> Built:
        job, space, pipeline = self._job, self._space, self._pipeline
        own = dict[str, Embedded]()
        drafts = [*old, Draft(new, np.ones(len(new), bool), own)]
        store = joined_documents(drafts, all(draft.store.has_text for draft in drafts), space)
        if job.params.rebuild:
            store = analyzed_again(store, pipeline, space)
        writer = SegmentWriter.of(job.model_dump(), pipeline, space)
        arrays, terms = writer.index(store, {})
        shared, embedded, dim = pipeline.arrays() | {NUMBERED: np.array([numbered])}, {}, 0

        if job.params.vectors == LEARN:
            learned = store, terms, Vocabulary.from_arrays(arrays), pipeline, job, self._context
            table, embedded[PASSAGE_PREFIX] = vectors.learn_vectors(*learned, space)
        elif self._context.vectors:
            table = open_encoder(self._context.vectors)
            embedded[PASSAGE_PREFIX] = embed_texts(store, table, space)
        elif job.params.vectors:  # The model that the base named may be gone, but it has a copy.
            assert self._base
            assert self._base.models.table
            table = self._base.models.table.encoder
            own[PASSAGE_PREFIX] = embed_texts(new, table, space)
            embedded[PASSAGE_PREFIX] = joined_vectors(drafts, PASSAGE_PREFIX, space)
        if job.params.vectors:
            shared, dim = shared | store_copy(table, MODEL_PREFIX, job.storage), table.dim
        if encoder and self._has_encoded(encoder):
            own[PART_PREFIX] = self._encode(encoder, new)
            embedded[PART_PREFIX] = joined_vectors(drafts, PART_PREFIX, space)
        elif encoder:
            embedded[PART_PREFIX] = self._encode(encoder, store)
        if encoder:
            shared, dim = shared | store_encoder(encoder), encoder.dim

        arrays = writer.finish(arrays, embedded) | shared
        if job.params.vectors and not arrays[f"{PASSAGE_PREFIX}norms"].any():
            self._context.monitor.warn(
                "params.vectors knows no word of these documents, so only BM25 will find them. "
                "Choose a model of their language, or learn."
            )
        clusters, figures = vectors.index_passages(arrays, job, self._context)
        sizes = {"documents": len(store), "passages": int(store.passages[-1])}
        metrics = sizes | {"tokens": int(terms.counts.sum())} | self._metrics | figures
        spec = {"spec": job.model_dump(mode="json")}
        return Built(arrays | clusters, dim, len(terms.counts), metrics, spec)

    def _encode(self, encoder: Encoder, store: DocumentStore) -> Embedded:
        """Return a store's vectors. A passage whose text the base has is not encoded again."""
        live = self._base.segments.live if self._base and self._has_encoded(encoder) else []
        known = [Embedded.of(each.segment, PART_PREFIX) for each in live]
        options = {"context": self._encoding_context, "threads": self._job.params.threads}
        encode = partial(encode_texts, encoder, input_type="document", **options)  # type: ignore[arg-type]
        parts, encoded = encode_parts(encoder, store, known, self._space, encode)
        self._metrics |= {"encoder": describe_encoder(encoder), "encoded": encoded}
        return parts

    @staticmethod
    def _no_text(job: IndexJob, purpose: str, param: str) -> InvalidInput:
        return InvalidInput(
            f"The base, {job.base}, stores no text {purpose}. Leave {param} out to keep its "
            "vectors, or build the index anew.",
            param=param,
        )


def _nothing_left() -> InvalidInput:
    return InvalidInput(
        "No document with a word would be left in the index. Remove fewer, or delete the model.",
        param="params.remove",
    )
