"""Finding the rows in an evaluation file, whichever way an editor or a spreadsheet saved it."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from wordkiln.core.context import JobContext
from wordkiln.errors import InvalidInput
from wordkiln.readers.csv_header import csv
from wordkiln.training.evaluation.files import read_text

Row = Sequence[str]

_MAX_ROW_LINES = 20

# None stands for runs of white space. Where two separators fit equally, the earlier wins.
_SEPARATORS = ("\t", ";", ",", "|", None)
_SECTION_HEADING = re.compile(
    r"\w*(section|category|relation|type|group|kind|class|topic|类别|类型|分类|关系)s?(name)?"
)


@dataclass(frozen=True)
class Layout:
    description: str
    """What a row holds, for messages."""
    headings: Sequence[str]
    """A pattern for each column's heading, in lower case and without spaces or punctuation."""
    accepts: Callable[[Row], bool]
    has_marks: bool = True
    """Whether # starts a comment, and : a section. Sentences and ids may start with either."""


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    sections: list[str]
    """The section of each row."""
    skipped: list[int]
    """The numbers of the lines that are no row, header, section title or comment."""
    unused: list[str] = field(default_factory=list)
    """The headings of the columns that were not read."""


def read_file(name: str, context: JobContext, encoding: str, layout: Layout, param: str) -> Table:
    """The rows of an upload, with a warning of any lines that were skipped."""
    text = read_text(context.sources[name], encoding, context.max_unpacked_bytes)
    try:
        table = read_table(text, layout)
    except InvalidInput as error:
        raise InvalidInput(f"{name} cannot be read: {error.message}", param=param) from error
    if table.skipped:
        message = (
            f"{name}: skipped {len(table.skipped):,} line(s) that do not hold "
            f"{layout.description}; the first is line {table.skipped[0]}."
        )
        if message not in context.monitor.warnings:
            context.monitor.warn(message)
    return table


def as_number(cell: str) -> float:
    """NaN unless the cell is a number. Ratings are small, so a comma is a decimal mark."""
    plain = unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-")
    try:
        return float(plain)
    except ValueError:
        return math.nan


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
    for number, cells in _split(lines, separator, layout):
        filled = [cell for cell in cells if cell]
        mark = filled[0][0] if filled and layout.has_marks else ""
        if not filled or mark == "#":
            continue
        if mark == ":" and (filled[0][:2].strip() == ":" or len(filled) == 1):
            if section is None and len(table.rows) == 1:
                # A lone row above the first section is a title that happens to fit.
                table = Table([], [], [*table.skipped, last_row])
            section = " ".join(filled).lstrip(": ")
            continue
        if not (columns or table.rows or section) and (columns := _columns(cells, layout)):
            table.skipped.clear()  # Any line above a header is a title.
            table.unused.extend(cell for at, cell in enumerate(cells) if cell and at not in columns)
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


def _split(lines: list[str], separator: str | None, layout: Layout) -> Iterator[tuple[int, Row]]:
    """Split lines into cells. A line that is a row by itself never joins the next by a quote."""
    at = 0
    while at < len(lines):
        cells, taken = lines[at].split(separator), 1
        if '"' in lines[at]:
            is_row = len(cells) == len(layout.headings) and layout.accepts(cells)
            ahead = (line + "\n" for line in lines[at : at + (1 if is_row else _MAX_ROW_LINES)])
            reader = csv.reader(
                ahead, delimiter=separator or " ", skipinitialspace=True, strict=True
            )
            with suppress(csv.Error):
                cells, taken = next(reader), reader.line_num
        yield at + 1, [cell.strip() for cell in cells]
        at += taken


def _columns(cells: Row, layout: Layout) -> list[int] | None:
    """If the cells are a header, return the layout's column indices, then any section column."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]

    def places(pattern: str | re.Pattern[str]) -> list[int]:
        return [place for place, name in enumerate(names) if re.fullmatch(pattern, name)]

    found = [places(heading) for heading in layout.headings]
    if any(len(each) != 1 for each in found):
        # Read without this header, each row's section would pass for a word.
        if len(places(r"word[1-4a-d]")) > 1 and places(_SECTION_HEADING):
            raise InvalidInput(
                f"its header, {', '.join(cells)[:80]!r}, does not name {layout.description}, "
                "each once. Add or rename a column."
            )
        return None
    return [place for [place] in found] + places(_SECTION_HEADING)[:1]
