"""A table's delimiter and the names of its columns.

The header is the first row that is not a title: a title is a single cell other than the text's
column name. The delimiter is the one that splits that name out of the header.
"""

import importlib.util
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.decoding import MAX_RECORD_CHARS
from wordkiln.readers.records import Column, Warn, column_index, column_indices, listed

DELIMITERS = "\t,;|"


def _own_csv_module() -> Any:
    """Load a private copy of the `_csv` module, so that its field size limit is ours alone."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_RECORD_CHARS)
    return module


csv = _own_csv_module()


@dataclass(frozen=True)
class Row:
    cells: list[str]
    delimiter: str
    above: int
    """The number of lines before this row."""
    last_line: int
    padded: bool = False
    """Whether a space follows each delimiter, and is no part of the next cell."""

    @property
    def is_split(self) -> bool:
        return any(map(str.strip, self.cells[1:]))


def find_header(
    name: str, opening: Sequence[str], columns: Sequence[Column], read: ReadSpec, warn: Warn
) -> Row | None:
    """Find the header among a file's first lines, `opening`.

    It names the first of `columns`, or any choice of text column. Return None if all the rows are
    empty.
    """
    choices = [name for each in columns if each.param == "read.field" for name in each.choices]
    column = Column("text", "read.field") if choices else columns[0]

    def names_text(row: Row) -> bool:
        return any(column_indices(choice, row.cells) for choice in choices or [column.name])

    parses = [list(filled_rows(opening, each, read)) for each in read.delimiter or DELIMITERS]
    if not all(parses):
        return None
    if read.columns:
        return _given_header(name, parses, read.columns, warn)
    first_rows = [rows[0] for rows in parses if names_text(rows[0])]
    splits = [row for rows in parses for row in [*filter(lambda row: row.is_split, rows)][:1]]
    named = [row for row in splits if names_text(row) and not _is_data(row, parses)]
    if first_rows and not any(row.is_split for row in first_rows):
        header = max(first_rows, key=lambda row: len(row.cells))
        if named:
            problem = (
                f"{name}: lines {header.above + 1:,} and {named[0].above + 1:,} both name "
                f"{column.name!r}. If the first is a title, remove it"
            )
            if len(header.cells) > 1:
                raise InvalidInput(f"{problem}; if not, name its other columns.", param="files")
            warn(f"{problem}: it was taken for the header of one column.")
        return header
    match [row for row in first_rows if row.is_split] or named:
        case [header]:
            if title := [line for line in opening[: header.above] if line.strip(DELIMITERS + ' "')]:
                warn(f"{name}: skipped as a title above the header: {listed(title)}.")
            return header
        case []:
            shown = min(splits or [rows[0] for rows in parses], key=lambda row: row.above)
            advice = (
                " If that line is a title, remove it; if the table has no header, name its "
                "columns in read.columns."
            )
            column_index(column, shown.cells, name, f"line {shown.above + 1:,}", advice)
            return shown
        case several:
            raise _ambiguous(name, several)


def is_blank(line: str, read: ReadSpec) -> bool:
    return not line.strip((read.delimiter or DELIMITERS) + " ").strip()


def filled_rows(lines: Sequence[str], delimiter: str, read: ReadSpec) -> Iterator[Row]:
    """Yield the non-empty rows as parsed with this delimiter."""
    quoting = csv.QUOTE_MINIMAL if read.quoted else csv.QUOTE_NONE
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, quoting=quoting)
    above = 0
    for cells in reader:
        padded = len(cells) > 1 and all(cell[:1] == " " for cell in cells[1:])
        if padded:
            own = (line + "\n" for line in lines[above : reader.line_num])
            cells = next(csv.reader(own, reader.dialect, skipinitialspace=True))
        if any(map(str.strip, cells)) and not is_blank(lines[above], read):
            yield Row(cells, delimiter, above, reader.line_num, padded)
        above = reader.line_num


def _is_data(row: Row, parses: list[list[Row]]) -> bool:
    """Return whether the row lies inside a table that starts earlier with another delimiter."""
    return any(
        any(other.is_split and other.above < row.above for other in rows)
        and any(other.is_split and other.above == row.above for other in rows)
        for rows in parses
    )


def _given_header(name: str, parses: list[list[Row]], columns: list[str], warn: Warn) -> Row:
    """Build the header from `read.columns`, with the delimiter that fits the most rows."""
    fits = [sum(_has_width(row, len(columns)) for row in rows) for rows in parses]
    best = [rows for rows, fit in zip(parses, fits, strict=True) if fit == max(fits)]
    first = best[0][0]
    if not max(fits) and len(columns) > 1:
        first = next((rows[0] for rows in parses if rows[0].is_split), first)
        raise InvalidInput(
            f"{name}, line {first.above + 1:,}: read.columns names {len(columns)} columns, but "
            f"this row has {len(first.cells)}: {listed(first.cells)}. Name each, in order.",
            param="read.columns",
        )
    if len(best) > 1 and len(columns) > 1 and first.delimiter != "\t":
        raise _ambiguous(name, [rows[0] for rows in best])
    # One or two rows may start their last cell with a space by chance.
    spaced = (row.padded or row.cells[-1].startswith(" ") for row in best[0])
    padded = len(best[0]) > 2 and len(columns) > 1 and all(spaced)
    if not first.is_split and best[0][1:] and all(row.is_split for row in best[0][1:]):
        warn(f"{name}: line {first.above + 1:,} was read as a row. If it is a title, remove it.")
    if all(column_indices(column, first.cells) == [at] for at, column in enumerate(columns)):
        warn(f"{name}: line {first.above + 1:,} repeats read.columns, and was taken for a header.")
        return replace(first, cells=columns, padded=padded)
    return Row(columns, first.delimiter, 0, 0, padded)


def _has_width(row: Row, width: int) -> bool:
    return len(row.cells) >= width and not any(row.cells[width:])


def _ambiguous(name: str, rows: list[Row]) -> InvalidInput:
    return InvalidInput(
        f"{name}, line {rows[0].above + 1:,}: the columns could be separated by "
        f"{' or by '.join(repr(row.delimiter) for row in rows)}. Set read.delimiter.",
        param="read.delimiter",
    )
