"""The input (`Column`) and the output (`Records`) of every format's reader."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wordkiln.errors import InvalidInput
from wordkiln.readers.parsers.results import Outline

_NUMBERED = re.compile(r"(.+) \(([1-9]\d{0,3})\)")

Warn = Callable[[str], None]

ITEM = "item"
"""The unit of a list in memory, whose places are written as indices."""
SHOWN = "shown"
"""The `param` of a column that is only shown, and that a short row may lack."""


@dataclass(frozen=True)
class Column:
    """A field that is wanted from each row."""

    name: str
    param: str
    """The setting that names it, for messages."""
    typed: bool = False
    """Whether a JSON number is wanted as a number, and not as it was written."""
    required: bool = False
    """Whether every JSON record must have the key. Otherwise one record in the file is enough."""
    choices: tuple[str, ...] = ()
    """If there are any, the first of these names that a file has is read, and it may have none."""


@dataclass(frozen=True)
class Records:
    file: str
    rows: Sequence[int]
    """Where each row starts in the file, from 1."""
    columns: Sequence[Column]
    values: list[list[Any]]
    """For each column, its value in each row."""
    unit: str = "line"
    """What `rows` counts."""
    has_numerals: bool = True
    """Whether some of its strings may be numbers as they were written, as a table's cells are."""
    outline: Outline | None = None
    """The outline of the only row, if that is a whole article."""
    sheet_rows: Sequence[int] = ()
    """For a file of delimited text, the number that a spreadsheet gives each row."""

    def place(self, at: int) -> str:
        return place_in(self.file, self.unit, self.rows[at])


def place_in(file: str, unit: str, row: int) -> str:
    return f"{file}[{row}]" if unit == ITEM else f"{file}, {unit} {row:,}"


def present_columns(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """Return the columns to read from a file that has these names, with every choice made.

    If that leaves no text, `text` is required, so that its absence is reported.
    """
    found, spellings = [], {_normalized(name) for name in names}
    for column in columns:
        chosen = (name for name in column.choices if _normalized(name) in spellings)
        if name := next(chosen, None) if column.choices else column.name:
            found.append(replace(column, name=name, choices=()))
    texts = [column for column in found if column.param == "read.field"]
    if len(texts) > 1:
        return found
    only = replace(texts[0] if texts else Column("text", "read.field"), required=True)
    return [only, *(column for column in found if column not in texts)]


def column_indices(name: str, names: Sequence[str]) -> list[int]:
    """Return the indices of a name: exact matches, or else those that differ in case or spacing.

    Of several columns that are named `text`, the second is also `text (2)`.
    """
    exact = [at for at, other in enumerate(names) if other == name]
    if not exact and (found := _NUMBERED.fullmatch(name)):
        namesakes = [at for at, other in enumerate(names) if other == found[1]]
        exact = namesakes[int(found[2]) - 1 :][:1] if len(namesakes) > 1 else []
    return exact or [
        at for at, other in enumerate(names) if _normalized(other) == _normalized(name)
    ]


def column_index(
    column: Column, names: Sequence[str], file: str, where: str, advice: str = ""
) -> int:
    """Return a column's index among `names`. Raise InvalidInput unless exactly one name matches."""
    match column_indices(column.name, names):
        case [place]:
            return place
        case []:
            raise InvalidInput(
                f"{file} has no column named {column.name!r}; {where} has {listed(names)}. "
                f"Set {column.param} to one of them.{advice}",
                param=column.param,
            )
        case places:
            raise InvalidInput(
                f"{file}, {where}: {len(places)} columns are named {column.name!r}. Rename all "
                f"but one, or set {column.param} to one such as '{column.name} (2)'.",
                param=column.param,
            )


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:20] + ["..."] * (len(shown) > 20)) or "none"


def _normalized(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
