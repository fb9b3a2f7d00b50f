"""Finding a table's header under any title, and with it the delimiter and the text's column."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wordkiln.errors import InvalidInput
from wordkiln.specs.reading import ReadSpec

OPENING_LINES = 200
"""How far down the header is looked for."""

_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    cells: list[str]
    delimiter: str
    last_line: int

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    def columns_named(self, field: str) -> list[int]:
        exact = [at for at, cell in enumerate(self.cells) if cell == field]
        return exact or [at for at, cell in enumerate(self.cells) if _plain(cell) == _plain(field)]


def find_header(name: str, opening: Sequence[str], read: ReadSpec) -> tuple[Row, int] | None:
    """The header and the index of `read.field` in it. A file of empty rows has none."""
    readings = [list(_rows(opening, delimiter)) for delimiter in read.delimiter or _DELIMITERS]
    if not all(readings):
        return None
    candidates = sorted(
        (row for rows in readings for row in _headers(rows, read.field)),
        key=lambda row: (row.last_line, -len(row.cells)),
    )
    if not candidates:
        raise _no_header(name, readings, read.field)
    header = candidates[0]
    if header.filled == 1:
        # A title may be the field's name, with the real header next under it.
        below = [row for row in candidates if row.filled > 1][:1]
        if below and not _any_rows(opening[header.last_line : below[0].last_line - 1]):
            header = below[0]
    column, *others = header.columns_named(read.field)
    if others:
        raise InvalidInput(
            f"{name}, line {header.last_line:,}: {len(others) + 1} columns are named "
            f"{read.field!r}. Rename all but the one that holds the text.",
            param="read.field",
        )
    return header, column


def _rows(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows = (Row(cells, delimiter, reader.line_num) for cells in reader)
    return (row for row in rows if row.filled)


def _any_rows(lines: Sequence[str]) -> bool:
    return any(line.strip(_DELIMITERS + " \n") for line in lines)


def _headers(rows: list[Row], field: str) -> Iterator[Row]:
    """Rows that name the field, but not data whose cell happens to, such as `7,text,hello`."""
    for at, row in enumerate(rows):
        if not (columns := row.columns_named(field)):
            continue
        under_header = any(above.filled >= max(row.filled, 2) for above in rows[:at])
        numbered = any(cell.strip()[:1].isdigit() for cell in row.cells)
        recurs = any(
            other.cells != row.cells and other.columns_named(field) == columns for other in rows
        )
        if not (under_header and (numbered or recurs)):
            yield row


def _no_header(name: str, readings: list[list[Row]], field: str) -> InvalidInput:
    shown = max((row for rows in readings for row in rows[:1]), key=lambda row: row.filled)
    if shown.filled == 1:
        rest = (row for rows in readings for row in rows[1:4] if row.filled > 1)
        shown = min(rest, key=lambda row: row.last_line, default=shown)
    cells = ", ".join(repr(cell[:40]) for cell in shown.cells[:20])
    return InvalidInput(
        f"{name} has no column named {field!r}; line {shown.last_line:,} has {cells}. Set "
        "read.field to the column that holds the text. If there is no header row, add one, or "
        "set read.format to text.",
        param="read.field",
    )


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
