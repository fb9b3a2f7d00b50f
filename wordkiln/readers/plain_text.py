"""A file that is no table as rows: its lines, with fastText's labels or without, or all of it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.parsers.results import Article
from wordkiln.readers.records import Column, Records, column_indices
from wordkiln.readers.unpack import Member

LABEL_PREFIX = "__label__"

# As in fastText, a label is any token with the prefix.
_LABEL = re.compile(rf"{LABEL_PREFIX}(?<!\S{LABEL_PREFIX})(\S+)\s*")
_FIELDS = ("file", "folder", "line", "text")
_TEXT = Column("text", "read.field")
_MOST_FIELDS = 100


def text_records(
    member: Member,
    runs: Iterable[tuple[Sequence[int], list[str]]],
    columns: Sequence[Column],
    read: ReadSpec,
    labelled: bool = False,
    own_fields: Mapping[str, Any] | None = None,
) -> Iterator[Records]:
    """Yield lines as records. `own_fields` are those of an article.

    A line's label is its folder, or its `__label__` tags if `labelled`.
    """
    folder = PurePosixPath(member.path.replace("\\", "/")).parent.name or None
    shared = {"label": folder, "folder": folder, "file": member.path, "": None}
    columns = [_TEXT, *(column for column in columns if column.param != "read.field")]
    # A kept field may belong to the other files of a folder.
    is_lenient = read.by_file or own_fields is not None
    own = {f"own {name}": value for name, value in (own_fields or {}).items()}
    wanted = [_field(member.name, column, [*(own_fields or {})], is_lenient) for column in columns]
    for rows, lines in runs:
        fields: dict[str, list[Any]] = {"text": lines, "line": list(rows)}
        if labelled:
            parts = [*map(_LABEL.split, lines)]
            fields["label"] = [each[1::2] or None for each in parts]
            fields["text"] = ["".join(each[::2]).strip() for each in parts]
        values = [fields.get(name) or [(shared | own)[name]] * len(lines) for name in wanted]
        yield Records(member.name, rows, columns, values)


def article_records(
    member: Member, article: Article, columns: Sequence[Column], read: ReadSpec
) -> Iterator[Records]:
    """Yield an article as one record, or as its lines. By default its fields are kept."""
    if not read.keep_fields:
        kept = [*filter(None, article.fields)][:_MOST_FIELDS]
        columns = [*columns, *(Column(name, "read.keep_fields", typed=True) for name in kept)]
    fields = article.fields | {"title": article.outline.title}
    if read.document != "line":
        [records] = text_records(member, [([1], [article.text])], columns, read, own_fields=fields)
        yield replace(records, outline=article.outline)
    elif lines := {row: line for row, line in enumerate(article.text.split("\n"), 1) if line}:
        yield from text_records(
            member, [([*lines], [*lines.values()])], columns, read, False, fields
        )


def _field(name: str, column: Column, own_names: list[str], is_lenient: bool) -> str:
    """Return a column's key: one of a line's, `own NAME` for an article's, or "" for none."""
    is_path = column.name == "file" and column.param == "read.id_field"
    if column is not _TEXT and not is_path and (places := column_indices(column.name, own_names)):
        return f"own {own_names[places[0]]}"
    if column.param == "read.label_field":
        return "label"
    if places := column_indices(column.name, _FIELDS):
        return _FIELDS[places[0]]
    if is_lenient and column.param == "read.keep_fields":
        return ""
    raise InvalidInput(
        f"{name} is no table, and its only fields are {', '.join([*_FIELDS, *own_names])}. Set "
        f"{column.param} to one of those; or set read.format if the file has {column.name!r}; or, "
        "in an archive, leave it out with read.member.",
        param=column.param,
    )
