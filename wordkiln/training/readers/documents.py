"""A job's files as documents, with their ids, labels, pairs and kept fields."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from wordkiln.specs.job import Job
from wordkiln.specs.reading import ReadSpec
from wordkiln.training.context import JobContext
from wordkiln.training.readers.batches import Batch, Document
from wordkiln.training.readers.files import Files
from wordkiln.training.readers.formats import format_of, read_records
from wordkiln.training.readers.records import Column, Records
from wordkiln.training.readers.unpack import Member
from wordkiln.training.readers.values import ITEM_GAP, as_ids, as_labels, as_texts

__all__ = ["Batch", "Document", "DocumentReader"]


class DocumentReader:
    """Streams the same documents whenever it is iterated, the empty ones too.

    `files` and `read` stand in for the job's own, as an evaluation's files need.
    """

    def __init__(
        self,
        job: Job,
        context: JobContext,
        files: Sequence[str] | None = None,
        read: ReadSpec | None = None,
    ) -> None:
        self._names = job.files if files is None else files
        self._read = read or job.read
        self._context = context
        self.fraction = 0.0
        """How much of the files has been read in this pass."""

    def __iter__(self) -> Iterator[Document]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[Batch]:
        """The fast way: no object is made for a document. No batch is empty."""
        files = Files(self._names, self._read, self._context)
        count, self.fraction = 0, 0.0
        for member in files:
            for batch in member_batches(member, self._read, files):
                if not self._read.id_field:
                    batch = replace(batch, ids=[*map(str, range(count, count + len(batch)))])
                count += len(batch)
                self.fraction = max(self.fraction, files.fraction)
                yield batch
        self.fraction = 1.0


def member_batches(member: Member, read: ReadSpec, files: Files) -> Iterator[Batch]:
    """One file's documents. They have ids only if `read.id_field` is set."""
    columns = _wanted(read, format_of(member, read) in ("text", "fasttext"))
    for records in read_records(member, read, columns, files.warn):
        batch = _batch(records, columns)
        files.has_text = files.has_text or any(map(str.strip, batch.texts))
        yield batch


def _wanted(read: ReadSpec, plain: bool) -> list[Column]:
    texts = ["text"] if plain else read.text_fields
    columns = [Column(name, "read.field", required=len(texts) == 1) for name in texts]
    if read.id_field:
        columns.append(Column(read.id_field, "read.id_field", required=True))
    if plain or read.label_field:
        columns.append(Column(read.label_field or "label", "read.label_field"))
    if read.pair_field:
        columns.append(Column(read.pair_field, "read.pair_field"))
    return columns + [Column(name, "read.keep_fields", typed=True) for name in read.keep_fields]


def _batch(records: Records, columns: Sequence[Column]) -> Batch:
    parts, fields = [], {}
    ids: list[str] = []
    labels: list[tuple[str, ...]] = [()] * len(records.rows)
    pairs = None
    for column, values in zip(columns, records.values, strict=True):
        match column.param:
            case "read.field":
                parts.append(as_texts(records, values, column))
            case "read.id_field":
                ids = as_ids(records, values, column)
            case "read.label_field":
                labels = (
                    as_labels(records, values, column)
                    if values.count(None) < len(values)
                    else labels
                )
            case "read.pair_field":
                pairs = as_texts(records, values, column)
            case _:
                fields[column.name] = values
    texts = parts[0]
    if len(parts) > 1:
        texts = [ITEM_GAP.join(filter(None, row)) for row in zip(*parts, strict=True)]
    return Batch(texts, ids, labels, pairs, fields, records.file, records.rows)
