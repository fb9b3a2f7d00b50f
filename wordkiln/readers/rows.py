"""A file's rows as batches of documents: which fields are read, and what each becomes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from wordkiln.core.specs.text import TextSpec
from wordkiln.readers.batches import Batch
from wordkiln.readers.files import Files
from wordkiln.readers.formats import format_of, read_records
from wordkiln.readers.grouping import Rows
from wordkiln.readers.ordering import Ordering
from wordkiln.readers.records import Column, Records
from wordkiln.readers.unpack import Member
from wordkiln.readers.values import ITEM_GAP, as_ids, as_item_lines, as_labels, as_texts
from wordkiln.text.numerals import IntegerColumn, as_integer


class RowReader:
    def __init__(self, files: Files, text: TextSpec) -> None:
        self._files = files
        self._read = files.read
        self._as_tokens = text.tokenizer == "tokens"
        self._ordering = Ordering()

    def rows(self, member: Member) -> Iterator[Rows]:
        """Yield a file's rows in batches. Documents have ids only if `read.id_field` is set."""
        columns = self._columns(plain=format_of(member, self._read) in ("text", "fasttext"))
        items = IntegerColumn(self._as_tokens)
        for records in read_records(member, columns, self._files):
            rows = self._rows(records, columns, items)
            self._files.has_text = self._files.has_text or any(map(str.strip, rows.batch.texts))
            yield rows

    def _columns(self, plain: bool) -> list[Column]:
        read = self._read
        texts = ["text"] if plain else read.text_fields
        named = [
            (read.id_field, "read.id_field", True),
            (read.label_field or ("label" if plain else None), "read.label_field", False),
            (read.pair_field, "read.pair_field", False),
            (read.order_by, "read.order_by", True),
            *((name, "read.group_by", True) for name in read.group_fields),
        ]
        return [
            *(Column(name, "read.field", required=len(texts) == 1) for name in texts),
            *(Column(name, param, required=required) for name, param, required in named if name),
            *(Column(name, "read.keep_fields", typed=True) for name in read.keep_fields),
        ]

    def _rows(self, records: Records, columns: list[Column], items: IntegerColumn) -> Rows:
        parts, keys, fields = [], [], {}
        ids: list[str] = []
        labels: list[tuple[str, ...]] = [()] * len(records.rows)
        pairs = positions = None
        named = [*zip(columns, records.values, strict=True)]
        grouped = bool(self._read.group_by)
        # The rows that make one document must all be of one form.
        joined = grouped or self._read.document == "file"
        itemized = self._as_tokens and (joined or any(map(_has_token_lists, named)))
        texts_of = partial(as_item_lines, whole=grouped) if itemized else as_texts
        for column, values in named:
            match column.param:
                case "read.field":
                    parts.append(texts_of(records, values, column))
                case "read.pair_field":
                    pairs = texts_of(records, values, column)
                case "read.id_field":
                    ids = as_ids(records, values, column)
                case "read.label_field":
                    labels = as_labels(records, values, column, self._read.label_separator)
                case "read.group_by":
                    names = as_ids(records, values, column)
                    keys.append([*map(as_integer, names)] if "." in "".join(names) else names)
                case "read.order_by":
                    positions = self._ordering.positions(records, values, column)
                case _:
                    fields[column.name] = values
        texts = parts[0]
        if len(parts) > 1:
            texts = [ITEM_GAP.join(filter(None, row)) for row in zip(*parts, strict=True)]
        if records.has_numerals:
            texts, pairs = items(texts), pairs and items(pairs)
        place = records.file, records.rows
        batch = Batch(texts, ids, labels, pairs, fields, *place, itemized, records.has_numerals)
        return Rows(batch, keys[0] if len(keys) == 1 else [*zip(*keys, strict=True)], positions)


def _has_token_lists(named: tuple[Column, list[Any]]) -> bool:
    column, values = named
    return column.param in ("read.field", "read.pair_field") and list in map(type, values)
