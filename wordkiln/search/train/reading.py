"""Reading a job's files into a document store, and choosing which of a base's documents stay."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import orjson

from wordkiln.core.context import JobContext, Progress
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.jit.arrays import Array, Ids
from wordkiln.readers.documents import Batch, DocumentReader
from wordkiln.readers.parsers.results import Outline
from wordkiln.runtime.paths import file_of
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.postings import MAX_DOCUMENTS
from wordkiln.search.results import Citation
from wordkiln.search.spec import IndexJob
from wordkiln.search.train.collection import Chunk, Collection, Rows
from wordkiln.search.train.passages import LONGEST_WHOLE, cited_passages, searched_text
from wordkiln.text.numerals import IntegerColumn
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import DOCUMENT_END, TOKEN_END, Spans, as_stream, as_tokens
from wordkiln.text.tables import Interner

LONGEST_ID = 1000

_MARK = re.compile(f"[{DOCUMENT_END}{TOKEN_END}]")


def read_documents(
    job: IndexJob, context: JobContext, pipeline: TextPipeline, first_number: int, has_text: bool
) -> tuple[DocumentStore, dict[str, Any]]:
    """Return the job's documents, and metrics of what was read and skipped.

    Documents that have no id are numbered from `first_number`.
    """
    collection = Collection(context.scratch, job.read.keep_fields, has_text)
    reader, mapper = DocumentReader(job, context), context.mapper(job.params.threads)
    prepare = partial(_prepare, pipeline, job, has_text, 0 if job.read.id_field else first_number)
    started, tokens, empty, first_empty = time.perf_counter(), 0, 0, ""
    context.monitor.report(Progress("reading", 0))
    batches, unseen = reader.batches(), dict.fromkeys(job.read.keep_fields)
    if job.read.id_field:
        base = DocumentStore(context.base.arrays) if context.base else None
        batches = _with_normalized_ids(batches, base)
    for batch, chunk in mapper(prepare, batches):
        before = len(collection.ids)
        collection.name_fields(batch.fields)
        unseen = {n: None for n in unseen if all(v is None for v in batch.fields.get(n, ()))}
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


def kept_from_base(
    base: DocumentStore, new: DocumentStore, job: IndexJob, context: JobContext
) -> Array:
    """The mask of the base's documents that are neither replaced nor removed."""
    removing = base.as_stored(job.params.remove)
    if both := [id_ for id_, row in zip(removing, new.find(removing), strict=True) if row >= 0]:
        raise InvalidInput(
            f"The id {both[0]!r} is in params.remove, and in the files too. Leave it in the files "
            "to replace that document, or in params.remove to delete it.",
            param="params.remove",
        )
    removed = base.find(removing)
    tables = {*map(file_of, base.ids.strings())} if job.read.by_file else set()
    absent = (id_ for id_, row in zip(removing, removed, strict=True) if row < 0)
    if unknown := [id_ for id_ in absent if id_ not in tables]:
        context.monitor.warn(
            f"The base lacks {len(unknown):,} of the ids in params.remove, such as "
            f"{unknown[0]!r}. Ids are matched as written."
        )
    rows = np.concatenate([removed, base.find(new.ids.strings())])
    kept = np.ones(len(base), bool)
    kept[rows[rows >= 0]] = False
    if job.read.by_file:  # A table's new rows replace all of its old ones.
        files = {*map(file_of, new.ids.strings())} | {*removing}
        kept &= [file_of(id_) not in files for id_ in base.ids.strings()]
    return kept


def _with_normalized_ids(batches: Iterable[Batch], base: DocumentStore | None) -> Iterator[Batch]:
    """Drop the `.0` from ids that are whole numbers, unless the base spells them with one."""
    integers = IntegerColumn(base is None or not base.has_fractional_ids)
    for batch in batches:
        ids = batch.ids
        if batch.has_numerals:
            # The base may have both `1` and `1.0`, and each must replace its own.
            held = [False] * len(ids) if base is None else base.find(ids) >= 0
            ids = [
                old if has else new for old, new, has in zip(ids, integers(ids), held, strict=True)
            ]
        yield replace(batch, ids=ids if base is None else base.as_stored(ids))


def _prepare(
    pipeline: TextPipeline, job: IndexJob, has_text: bool, shift: int, batch: Batch
) -> tuple[Batch, Chunk]:
    can_split = None if _gaps_end_tokens(pipeline) else partial(_keeps_tokens, pipeline, batch)
    text, counts, citations = _encoded(batch.texts), np.ones(len(batch), np.int64), None
    searched = batch.texts
    # A short document with no title is one passage, and its stored text tells its offsets.
    is_cited = (text.sizes > LONGEST_WHOLE) | bool(batch.outlines or not job.params.store_text)
    if is_cited.any():
        split: list[Sequence[tuple[str, Citation | None]]] = [[(t, None)] for t in batch.texts]
        for at in np.flatnonzero(is_cited).tolist():
            outline = (batch.outlines[at] if batch.outlines else None) or Outline()
            split[at] = [*cited_passages(batch.texts[at], outline, can_split)]
            counts[at] = len(split[at])
        cited = [*chain.from_iterable(split)]
        text = _encoded([passage for passage, _ in cited])
        searched = [searched_text(passage, own) if own else passage for passage, own in cited]
        citations = Rows.of([orjson.dumps(tuple(own)) if own else b"" for _, own in cited])
    words = Interner(len(text.values) // 64)
    tokens = words.add(Spans.of(pipeline.words(batch.block(searched))))
    ids = [str(int(number) + shift) for number in batch.ids] if shift else batch.ids
    stored = text if has_text else None, citations, _fields(batch)
    return batch, Chunk(_as_spans(ids, batch), counts, words.spans(), tokens, *stored)


def _encoded(texts: list[str]) -> Rows:
    return Rows.of([text.encode("utf-8", "replace") for text in texts])


def _gaps_end_tokens(pipeline: TextPipeline) -> bool:
    spec = pipeline.spec
    return spec.tokenizer == "auto" and not (spec.user_words or isinstance(spec.stop_words, list))


def _keeps_tokens(pipeline: TextPipeline, batch: Batch, before: str, after: str) -> bool:
    tokens = [*filter(None, as_tokens(pipeline.words(batch.block([before, after]))))]
    return tokens == as_tokens(pipeline.words(batch.block([before + after])))[:-1]


def _as_spans(ids: list[str], batch: Batch) -> Spans:
    if _MARK.search("".join(ids)) or max(map(len, ids)) > LONGEST_ID:
        at = next(at for at, id_ in enumerate(ids) if _MARK.search(id_) or len(id_) > LONGEST_ID)
        raise InvalidInput(
            f"{batch.place(at)}: the id has a control character, or more than {LONGEST_ID:,} "
            "characters. Set read.id_field to a field of short, plain ids.",
            param="read.id_field",
        )
    return Spans.of(as_stream(ids))


def _fields(batch: Batch) -> Rows | None:
    if not batch.fields:
        return None
    rows: list[bytes] = []
    for values in zip(*batch.fields.values(), strict=True):
        try:
            rows.append(orjson.dumps(dict(zip(batch.fields, values, strict=True)), default=str))
        except TypeError as error:
            raise InvalidInput(
                f"{batch.place(len(rows))}: a kept field cannot be stored as JSON ({error}). Mend "
                "the value, or take the field out of read.keep_fields.",
                param="read.keep_fields",
            ) from None
    return Rows.of(rows)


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
