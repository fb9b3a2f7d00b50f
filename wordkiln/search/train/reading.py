"""Reading a job's files into a document store, and choosing which of a base's documents stay."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.jit.arrays import Array, Ids
from wordkiln.readers.documents import Batch, DocumentReader
from wordkiln.runtime.paths import file_of
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.postings import MAX_DOCUMENTS
from wordkiln.search.segments import Segments
from wordkiln.search.spec import IndexJob
from wordkiln.search.writes import Counts, file_hash
from wordkiln.search.writing.chunks import as_chunk, normalized_ids
from wordkiln.search.writing.collection import Chunk, Collection
from wordkiln.text.pipeline import TextPipeline


def read_documents(
    job: IndexJob,
    context: JobContext,
    pipeline: TextPipeline,
    base: Segments | None,
    first_number: int,
    has_text: bool,
) -> tuple[DocumentStore, dict[str, Any]]:
    """Return the job's documents, and metrics of what was read and skipped.

    Documents that have no id are numbered from `first_number`.
    """
    collection = Collection(context.scratch, job.read.keep_fields, has_text)
    reader, mapper = DocumentReader(job, context), context.mapper(job.params.threads)
    prepare = partial(_prepare, pipeline, job.params.store_text)
    started, tokens, empty, first_empty = time.perf_counter(), 0, 0, ""
    context.monitor.report(Progress("reading", 0))
    batches, unseen = reader.batches(), dict.fromkeys(job.read.keep_fields)
    if job.read.id_field:
        batches = normalized_ids(batches, base)
    elif first_number:
        batches = (replace(b, ids=[str(int(n) + first_number) for n in b.ids]) for b in batches)
    for batch, chunk in mapper(prepare, batches):
        before = len(collection.ids)
        collection.name_fields(batch.fields)
        unseen = {n: None for n in unseen if all(v is None for v in batch.fields.get(n, ()))}
        if job.read.by_file and (source := context.sources.get(batch.file)):
            chunk = chunk._replace(hashes=np.full(len(batch), file_hash(source.sha256)))
        _check_rows(collection.add(chunk) - before, batch, job)
        if before + len(batch) > MAX_DOCUMENTS:
            raise TooLarge(f"An index holds {MAX_DOCUMENTS:,} documents at most; make several.")
        blanks = _without_words(chunk)
        empty, tokens = empty + len(blanks), tokens + len(chunk.tokens)
        first_empty = first_empty or (batch.place(blanks[0]) if blanks else "")
        speed = tokens / (time.perf_counter() - started)
        context.monitor.report(Progress("reading", reader.fraction, speed))
    if empty:
        context.monitor.warn(
            f"{empty:,} of the documents {'is' if empty == 1 else 'are'} empty, or without a word "
            f"to search by; the first is {first_empty}. Such documents are kept, and a search by "
            "words never finds them."
        )
    if unseen and job.read.by_file:
        context.monitor.warn(f"No document has the kept field {next(iter(unseen))!r}.")
    if not job.read.field and [name.lower() for name in reader.searched] == ["title"]:
        context.monitor.warn("Only the field 'title' is searched. Name any others in read.field.")
    metrics = {"fields": reader.searched, "skipped": reader.skipped}
    return collection.finish(), {name: value for name, value in metrics.items() if value}


def deleted_from_base(
    base: Segments, new: DocumentStore, job: IndexJob, context: JobContext
) -> tuple[Array, Counts]:
    """Return the base's rows that are replaced or removed, and what the job does in all."""
    removing, added = base.as_stored(job.params.remove), new.ids.strings()
    if both := sorted({*removing}.intersection(added)):
        raise InvalidInput(
            f"The id {both[0]!r} is in params.remove, and in the files too. Leave it in the files "
            "to replace that document, or in params.remove to delete it.",
            param="params.remove",
        )
    removed = base.find(removing)
    paths = [*map(file_of, base.ids(base.live_rows))] if job.read.by_file else []
    tables = {*paths}
    absent = (id_ for id_, row in zip(removing, removed, strict=True) if row < 0)
    if unknown := [id_ for id_ in absent if id_ not in tables]:
        context.monitor.warn(
            f"The base lacks {len(unknown):,} of the ids in params.remove, such as "
            f"{unknown[0]!r}. Ids are matched as written."
        )
    replaced = base.find(added)
    rows = {*removed.tolist(), *replaced.tolist()} - {-1}
    if paths:  # A table's new rows replace all of its old ones.
        files = {*map(file_of, added), *removing}
        rows |= {row for row, path in zip(base.live_rows, paths, strict=True) if path in files}
    count = int((replaced >= 0).sum())
    return np.array(sorted(rows), np.int64), Counts(len(new) - count, count, len(rows) - count)


def _prepare(pipeline: TextPipeline, stores_text: bool, batch: Batch) -> tuple[Batch, Chunk]:
    return batch, as_chunk(pipeline, stores_text, batch)


def _check_rows(rows: Ids, batch: Batch, job: IndexJob) -> None:
    """Refuse a repeated id. Each new id gets the next row, so any other row is a repeat."""
    if len(repeated := np.flatnonzero(rows != np.arange(len(rows)))):
        at = int(repeated[0])
        earlier = f"in row {batch.rows[rows[at]]:,}" if rows[at] >= 0 else "before"
        raise InvalidInput(
            f"{batch.place(at)}: the id {batch.ids[at]!r} is repeated; it came {earlier}. Give "
            f"each document its own {job.read.id_field!r}, or set read.id_field to another field.",
            param="read.id_field",
        )


def _without_words(chunk: Chunk) -> list[int]:
    ends = np.flatnonzero(chunk.tokens < 0)[np.cumsum(chunk.passages) - 1]
    blanks: list[int] = np.flatnonzero(np.diff(ends, prepend=-1) == chunk.passages).tolist()
    return blanks
