"""A workbook's sheet as a table, by the header rule of a CSV file."""

from collections.abc import Iterator, Sequence
from typing import Any

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.csv_header import Row, find_header
from wordkiln.readers.parsers.results import Article, ArticleWriter, Sheet
from wordkiln.readers.records import (
    Column,
    Records,
    Warn,
    column_index,
    column_indices,
    listed,
    present_columns,
)

_OPENING_ROWS, _ROWS_AT_ONCE = 100, 4096


def sheet_records(
    name: str, sheets: list[Sheet], columns: Sequence[Column], read: ReadSpec, warn: Warn
) -> Iterator[Records]:
    """Yield the rows of the one sheet that has the wanted columns."""
    for sheet in fitting_sheet(name, sheets, columns, read):
        yield from _records(name, sheet, *layout(name, sheet, columns, read, warn), warn)


def fitting_sheet(
    name: str, sheets: list[Sheet], columns: Sequence[Column], read: ReadSpec
) -> list[Sheet]:
    """Return the one sheet that has the columns, or none if the workbook is empty."""
    sheets = [sheet for sheet in chosen_sheets(name, sheets, read) if sheet.rows]
    fitting, errors = [], []
    for sheet in sheets:
        try:
            layout(name, sheet, columns, read, lambda _: None)
            fitting.append(sheet)
        except InvalidInput as error:
            errors.append(error)
    if len(fitting) > 1:
        raise InvalidInput(
            f"{name} has several sheets that fit: {listed(sheet.name for sheet in fitting)}. Set "
            "read.sheet to one of them.",
            param="read.sheet",
        )
    if errors and not fitting:
        others = f" Its other sheets do not fit either: {listed(s.name for s in sheets[1:])}."
        raise InvalidInput(errors[0].message + others * (len(sheets) > 1), param=errors[0].param)
    return fitting


def sheets_as_article(name: str, sheets: list[Sheet], read: ReadSpec) -> Article:
    """Return a whole workbook as one text, with a section for each sheet."""
    writer = ArticleWriter()
    for sheet in chosen_sheets(name, sheets, read):
        writer.enter(1, sheet.name)
        writer.paragraph(
            "\n".join(filter(None, ("\t".join(as_cells(r)).strip() for r in sheet.rows)))
        )
    return writer.finish()


def chosen_sheets(name: str, sheets: list[Sheet], read: ReadSpec) -> list[Sheet]:
    if read.sheet is None:
        return [sheet for sheet in sheets if not sheet.hidden]
    names = [sheet.name for sheet in sheets]
    if not (places := column_indices(read.sheet, names)):
        raise InvalidInput(
            f"{name} has no sheet named {read.sheet!r}. Set read.sheet to one of: {listed(names)}.",
            param="read.sheet",
        )
    return [sheets[places[0]]]


def layout(
    name: str, sheet: Sheet, columns: Sequence[Column], read: ReadSpec, warn: Warn
) -> tuple[Row, dict[Column, int]]:
    """Return a sheet's header, whose lines are the sheet's rows, and each wanted column's index."""
    name, rows = f"{name}, sheet {sheet.name!r}", [*map(as_cells, sheet.rows[:_OPENING_ROWS])]
    # A title may stand in any column.
    lines = [
        "".join(row) if sum(map(bool, row)) == 1 and not read.columns else "\t".join(row)
        for row in rows
    ]
    unquoted = read.model_copy(update={"delimiter": "\t", "quoted": False})
    header = find_header(name, [""] * (sheet.first_row - 1) + lines, columns, unquoted, warn)
    header = header or Row([], "\t", 0, 0)
    names = rows[header.above + 1 - sheet.first_row] if header.last_line else header.cells
    where = "read.columns" if read.columns else f"row {header.above + 1:,}"
    present = present_columns(columns, read.columns or names)
    return header, {c: column_index(c, read.columns or names, name, where) for c in present}


def _records(
    name: str, sheet: Sheet, header: Row, places: dict[Column, int], warn: Warn
) -> Iterator[Records]:
    first = max(header.last_line + 1 - sheet.first_row, 0)
    names = sheet.rows[first - 1] if first and len(header.cells) > 1 else None
    for start in range(first, len(sheet.rows), _ROWS_AT_ONCE):
        some = enumerate(sheet.rows[start : start + _ROWS_AT_ONCE], sheet.first_row + start)
        rows = {number: row for number, row in some if any(as_cells(row))}
        for number in [number for number, row in rows.items() if row == names]:
            warn(f"{name}, row {number:,}: this row repeats the header, and was skipped.")
            del rows[number]
        if rows:
            values = [[row[place] for row in rows.values()] for place in places.values()]
            yield Records(name, [*rows], [*places], values, "row", has_numerals=False)


def as_cells(row: list[Any]) -> list[str]:
    return ["" if cell is None else " ".join(str(cell).split()) for cell in row]
