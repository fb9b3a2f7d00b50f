"""Finding the rows in an evaluation file, whichever way an editor or a spreadsheet saved it."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from wordkiln.errors import InvalidInput

Row = Sequence[str]

# None stands for runs of white space. Where two separators fit equally, the earlier wins.
_SEPARATORS = ("\t", ";", ",", "|", None)
_SECTION_HEADING = re.compile("section|category|relation")


@dataclass(frozen=True)
class Layout:
    description: str
    """What a row holds, for messages."""
    headings: Sequence[str]
    """A pattern for each column's heading, in lower case and without spaces or punctuation."""
    accepts: Callable[[Row], bool]


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    sections: list[str]
    """The section of each row."""
    skipped: list[int]
    """The numbers of the lines that are no row, header, section title or comment."""


def read_table(text: str, layout: Layout) -> Table:
    """Read the rows with the separator that finds the most. Stray lines are skipped and listed."""
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    separators = [each for each in _SEPARATORS if each is None or each in text]
    readings = (_read(lines, separator, layout) for separator in separators)
    table = max(readings, key=lambda table: len(table.rows))
    if not table.rows and not table.skipped:
        raise InvalidInput(f"it has no rows. Each line needs {layout.description}.")
    if len(table.rows) < len(table.skipped):
        number = table.skipped[len(table.skipped) // 2]
        raise InvalidInput(
            f"most lines are not {layout.description}; line {number} is "
            f"{lines[number - 1][:80]!r}. Keep only those columns, or name them in a header."
        )
    return table


def _read(lines: list[str], separator: str | None, layout: Layout) -> Table:
    table = Table([], [], [])
    width = len(layout.headings)
    columns: list[int] | None = None
    section, last_row = None, 0
    for number, cells in _split(lines, separator):
        filled = [cell for cell in cells if cell]
        if not filled or filled[0].startswith("#"):
            continue
        if filled[0].startswith(":") and (filled[0][:2].strip() == ":" or len(filled) == 1):
            if section is None and len(table.rows) == 1:
                # A lone row above the first section is a title that happens to fit.
                table = Table([], [], [*table.skipped, last_row])
            section = " ".join(filled).lstrip(": ")
            continue
        if not (columns or table.rows or section) and (columns := _columns(cells, layout)):
            table.skipped.clear()  # Whatever stands above a header is a title.
            continue
        if columns:
            filled = [cells[column] if column < len(cells) else "" for column in columns]
        row = filled[:width]
        if len(filled) == len(columns or layout.headings) and all(row) and layout.accepts(row):
            table.rows.append(row)
            name = "".join(filled[width:]) or section or "all"
            table.sections.append(unicodedata.normalize("NFC", name))
            last_row = number
        else:
            table.skipped.append(number)
    return table


def _split(lines: list[str], separator: str | None) -> Iterator[tuple[int, Row]]:
    """Each line is parsed alone, so that a stray quotation mark cannot swallow the next."""
    for number, line in enumerate(lines, 1):
        cells = line.split(separator)
        if '"' in line:
            with suppress(csv.Error):
                [cells] = csv.reader(
                    [line], delimiter=separator or " ", skipinitialspace=True, strict=True
                )
        yield number, [cell.strip() for cell in cells]


def _columns(cells: Row, layout: Layout) -> list[int] | None:
    """If the cells are a header: where the layout's columns are, then the section's if any."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]

    def places(pattern: str | re.Pattern[str]) -> list[int]:
        return [place for place, name in enumerate(names) if re.fullmatch(pattern, name)]

    found = [places(heading) for heading in layout.headings]
    if any(len(each) != 1 for each in found):
        # Read without this header, each row's section would pass for a word.
        if {"word1", "word2"} <= set(names) and places(_SECTION_HEADING):
            raise InvalidInput(
                f"its header, {', '.join(cells)[:80]!r}, does not name {layout.description}, "
                "each once. Add or rename a column."
            )
        return None
    return [place for [place] in found] + places(_SECTION_HEADING)[:1]
