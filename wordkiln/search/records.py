"""Reading a write's records as the index's own job read its files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.batches import Batch
from wordkiln.readers.json_lines import as_json_line
from wordkiln.readers.json_records import json_records
from wordkiln.readers.parsers.results import Outline, Section
from wordkiln.readers.records import ITEM, column_indices, listed
from wordkiln.readers.rows import RowMapper
from wordkiln.search.changes import Entry
from wordkiln.search.segments import Segments
from wordkiln.search.writes import ParsedDocument, file_hash
from wordkiln.search.writing.chunks import normalized_ids
from wordkiln.text.numerals import IntegerColumn

_ID = "id"


class RecordReader:
    def __init__(self, spec: Mapping[str, Any], segments: Segments) -> None:
        read, self._segments = spec["read"], segments
        self._id_field: str | None = read["id_field"]
        self._kept = read["keep_fields"] or segments.field_names
        self._read = ReadSpec.model_construct(field=read["field"], keep_fields=self._kept)
        self._as_tokens = spec["text"]["tokenizer"] == "tokens"

    def read(self, documents: Sequence[Any]) -> Iterator[Entry]:
        """Yield the documents in order. Each is judged by its own keys."""
        records = enumerate(map(self._as_record, documents, range(len(documents))))
        for keys, run in groupby(records, lambda numbered: [*map(str, numbered[1])]):
            numbers, some = zip(*run, strict=True)
            try:
                yield from _entries(self._batch(keys, numbers, some), self._kept)
            except InvalidInput as error:
                raise InvalidInput(error.message, param="documents") from None

    def _as_record(self, given: Any, number: int) -> Mapping[Any, Any]:
        if isinstance(given, str) or (self._as_tokens and isinstance(given, list | tuple)):
            return {self._read.text_fields[0]: given}
        if not isinstance(given, Mapping):
            raise InvalidInput(
                f'documents[{number}] is {given!r:.60}. Give a record, like {{"id": "a", "text": '
                '"..."}.',
                param="documents",
            )
        return given

    def _batch(self, keys: list[str], numbers: Sequence[int], records: Sequence[Any]) -> Batch:
        read = self._read.model_copy(update={"id_field": self._id_key(keys)})
        mapper = RowMapper(read, self._as_tokens, finds_titles=not self._as_tokens)
        lines = [
            as_json_line(dict(record), f"documents[{number}]", "documents").decode()
            for number, record in zip(numbers, records, strict=True)
        ]
        # Reading stops before the check that some record has each field, which is for a whole file.
        found = next(json_records("documents", [(numbers, lines)], mapper.columns(True), ITEM))
        texts = [
            v for c, v in zip(found.columns, found.values, strict=True) if c.param == "read.field"
        ]
        for at, values in enumerate(zip(*texts, strict=True)):
            if all(value is None for value in values):
                raise InvalidInput(
                    f"{found.place(at)} has no text in {' or '.join(read.text_fields)}; it has "
                    f"{listed(keys)}."
                )
        batch = mapper.rows(found, IntegerColumn(self._as_tokens)).batch
        return next(normalized_ids([batch], self._segments)) if batch.ids else batch

    def _id_key(self, keys: list[str]) -> str | None:
        """Return the index's own id field, or `id` if the record has only that."""
        own = self._id_field
        if own and column_indices(own.partition(".")[0], keys):
            return own
        # Python's `ids` and a folder's paths have field names that the user never saw.
        return _ID if column_indices(_ID, keys) or own in ("_id", "file") else own


def parsed_entry(document: ParsedDocument) -> Entry:
    sections = [Section(start, tuple(above), page) for start, above, page in document.sections]
    outline = (
        Outline(document.title, sections or [Section(0)]) if document.title or sections else None
    )
    return Entry(
        document.id, document.text, outline, document.fields, False, file_hash(document.sha256)
    )


def _entries(batch: Batch, kept: list[str]) -> Iterator[Entry]:
    for at, document in enumerate(batch if batch.ids else replace(batch, ids=[""] * len(batch))):
        fields = {name: document.fields.get(name) for name in kept}
        outline = batch.outlines[at] if batch.outlines else None
        yield Entry(document.id or None, document.text, outline, fields, batch.itemized)
