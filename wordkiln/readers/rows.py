"""A file's rows as batches of documents: which fields are read, and what each becomes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.readers.batches import Batch
from wordkiln.readers.file_types import TABLES, format_of
from wordkiln.readers.files import Files
from wordkiln.readers.formats import read_records
from wordkiln.readers.grouping import Rows
from wordkiln.readers.ordering import Ordering
from wordkiln.readers.parsers.results import LONGEST_HEADING, Outline, as_heading
from wordkiln.readers.records import Column, Records
from wordkiln.readers.unpack import Member
from wordkiln.readers.values import ITEM_GAP, as_ids, as_item_lines, as_labels, as_texts
from wordkiln.runtime.paths import row_id
from wordkiln.text.numerals import IntegerColumn, as_integer

_TITLES, _QUESTIONS = ("title", "标题"), ("question", "问题")
# With no `read.field`, an index searches the first name of each group that a file has.
_SEARCHED = (
    _TITLES,
    _QUESTIONS,
    ("text", "body", "content", "description", "正文", "内容"),
    ("answer", "答案", "回答"),
)


class RowReader:
    def __init__(self, files: Files) -> None:
        self._files, self._read = files, files.read
        self._as_tokens = files.job.text.tokenizer == "tokens"
        # A title belongs to one record, and is no part of a list of tokens.
        is_joined = self._read.group_by or self._read.document == "file"
        finds_titles = files.job.kind == "index" and not (is_joined or self._as_tokens)
        finds_ids = files.job.kind == "classifier" and not (is_joined or self._read.id_field)
        self._mapper = RowMapper(files.read, self._as_tokens, finds_titles, finds_ids)
        self.searched: dict[str, None] = {}
        """The tables' fields that have been read as text or as titles, in order."""

    def rows(self, member: Member) -> Iterator[Rows]:
        """Yield a file's rows in batches. Documents have ids only if `read.id_field` is set."""
        is_table = format_of(member, self._read) in TABLES
        items = IntegerColumn(self._as_tokens)
        for records in read_records(member, self._mapper.columns(is_table), self._files):
            rows = self._mapper.rows(records, items)
            if is_table and not records.outline:
                self.searched |= {c.name: None for c in records.columns if c.param == "read.field"}
            if self._read.by_file and not rows.batch.ids:
                rows.batch.ids.extend(row_id(member.path, row) for row in rows.batch.rows)
            self._files.has_text = self._files.has_text or any(map(str.strip, rows.batch.texts))
            yield rows


class RowMapper:
    """Names the columns to read, and makes documents of their values."""

    def __init__(
        self, read: ReadSpec, as_tokens: bool, finds_titles: bool, finds_ids: bool = False
    ) -> None:
        self._finds_ids = finds_ids
        self._read, self._as_tokens, self._finds_titles = read, as_tokens, finds_titles
        self._ordering = Ordering()

    def columns(self, is_table: bool) -> list[Column]:
        read = self._read
        texts = [Column(name, "read.field") for name in read.text_fields]
        if self._finds_titles and not read.field:
            texts = [Column(names[0], "read.field", choices=names) for names in _SEARCHED]
        named = [
            (read.id_field, "read.id_field", True),
            (read.label_field or (None if is_table else "label"), "read.label_field", False),
            (read.pair_field, "read.pair_field", False),
            (read.order_by, "read.order_by", True),
            *((name, "read.group_by", True) for name in read.group_fields),
        ]
        others = [
            *(Column(name, param, required=required) for name, param, required in named if name),
            *(Column(name, "read.keep_fields", typed=True) for name in read.keep_fields),
        ]
        if self._finds_ids and is_table:
            others.append(Column("id", "read.keep_fields", typed=True, choices=("id",)))
        if read.by_file:  # The id and the kept fields may be those of the folder's other files.
            others = [c if "." in c.name else replace(c, choices=(c.name,)) for c in others]
        return texts + others

    def rows(self, records: Records, items: IntegerColumn) -> Rows:
        parts, keys, fields = {}, [], {}
        ids: list[str] = []
        labels: list[tuple[str, ...]] = [()] * len(records.rows)
        pairs = positions = None
        named = [*zip(records.columns, records.values, strict=True)]
        grouped = bool(self._read.group_by)
        # The rows that make one document must all be of one form.
        joined = grouped or self._read.document == "file"
        itemized = self._as_tokens and (joined or any(map(_has_token_lists, named)))
        texts_of = partial(as_item_lines, whole=grouped) if itemized else as_texts
        for column, values in named:
            match column.param:
                case "read.field":
                    parts[column.name] = texts_of(records, values, column)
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
        outlines: list[Outline | None] | None = [records.outline]
        if self._as_tokens or not records.outline:
            outlines = self._take_titles(parts)
        texts, *more = parts.values()
        if more:
            texts = [ITEM_GAP.join(filter(None, row)) for row in zip(texts, *more, strict=True)]
        if records.has_numerals:
            texts, pairs = items(texts), pairs and items(pairs)
        place = records.file, records.sheet_rows or records.rows, itemized, records.has_numerals
        batch = Batch(texts, ids, labels, pairs, fields, *place, outlines)
        return Rows(batch, keys[0] if len(keys) == 1 else [*zip(*keys, strict=True)], positions)

    def _take_titles(self, parts: dict[str, list[str]]) -> list[Outline | None] | None:
        """Return each row's title, or else its question, if the rows have more than that.

        A title that `read.field` does not name is blanked in `parts`, and so is not in the text.
        """
        names = (name for group in (_TITLES, _QUESTIONS) for name in parts if name.lower() in group)
        if not self._finds_titles or len(parts) == 1 or not (name := next(names, None)):
            return None
        titles = parts[name]
        headings = [*map(as_heading, titles)]
        if name in _TITLES and not self._read.field:
            # A title that was shortened stays in the text, so that none of its words is lost.
            parts[name] = [title * (len(title) > LONGEST_HEADING) for title in titles]
        return [Outline(heading) if heading else None for heading in headings]


def _has_token_lists(named: tuple[Column, list[Any]]) -> bool:
    column, values = named
    return column.param in ("read.field", "read.pair_field") and list in map(type, values)
