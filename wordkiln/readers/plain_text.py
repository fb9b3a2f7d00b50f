"""The lines of a plain text file as rows, with fastText's labels or without."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from wordkiln.errors import InvalidInput
from wordkiln.readers.records import Column, Records, column_indices
from wordkiln.readers.unpack import Member

LABEL_PREFIX = "__label__"

# As in fastText, a label is any token with the prefix.
_LABEL = re.compile(rf"{LABEL_PREFIX}(?<!\S{LABEL_PREFIX})(\S+)\s*")
_FIELDS = ("file", "folder", "line", "text")


def text_records(
    member: Member,
    runs: Iterable[tuple[Sequence[int], list[str]]],
    columns: Sequence[Column],
    labelled: bool,
) -> Iterator[Records]:
    """Yield lines as records.

    A line's label is its folder, or its `__label__` tags if `labelled`.
    """
    folder = PurePosixPath(member.path.replace("\\", "/")).parent.name or None
    wanted = [_field(member.name, column) for column in columns]
    for rows, lines in runs:
        fields: dict[str, list[Any]] = {
            "text": lines,
            "label": [folder] * len(lines),
            "folder": [folder] * len(lines),
            "file": [member.path] * len(lines),
            "line": list(rows),
        }
        if labelled:
            parts = [*map(_LABEL.split, lines)]
            fields["label"] = [each[1::2] or None for each in parts]
            fields["text"] = ["".join(each[::2]).strip() for each in parts]
        yield Records(member.name, rows, [fields[field] for field in wanted])


def _field(name: str, column: Column) -> str:
    if column.param in ("read.field", "read.label_field"):
        return "text" if column.param == "read.field" else "label"
    if places := column_indices(column.name, _FIELDS):
        return _FIELDS[places[0]]
    raise InvalidInput(
        f"{name} is read as plain text, whose only fields are {', '.join(_FIELDS)}. Set "
        f"{column.param} to one of those; or set read.format if the file has {column.name!r}; or, "
        "in an archive, leave it out with read.member.",
        param=column.param,
    )
