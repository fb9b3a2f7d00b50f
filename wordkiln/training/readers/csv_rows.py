"""The text of each row in a CSV or TSV file."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice

from wordkiln.errors import InvalidInput
from wordkiln.specs.reading import ReadSpec
from wordkiln.text.streams import TOKEN_END
from wordkiln.training.readers.csv_header import OPENING_LINES, Row, find_header
from wordkiln.training.readers.decoding import MAX_RECORD_CHARS

_QUOTING = 'Put a cell that holds a delimiter, a quote or a line break in quotes: "say ""hi"", Al".'


def csv_texts(
    name: str, lines: Iterator[str], read: ReadSpec, warn: Callable[[str], None]
) -> Iterator[str]:
    csv.field_size_limit(MAX_RECORD_CHARS)
    opening = _opening(lines)
    if not (found := find_header(name, opening, read)):
        return
    header, column = found
    width = len(header.cells)
    named = max(at for at, cell in enumerate(header.cells) if cell.strip()) + 1
    padded, short = None, False
    for line, cells in _rows(name, chain(opening[header.last_line :], lines), header):
        if cells == header.cells or not any(map(str.strip, cells)):
            continue
        # Some programs end every row, but not the header, with a delimiter.
        padded = padded or len(cells)
        too_long = len(cells) > width and (len(cells) != padded or any(cells[width:]))
        if too_long or len(cells) <= column:
            raise InvalidInput(f"{_misfit(name, line, cells, header)} {_QUOTING}", param="files")
        if len(cells) < named and not short:
            short = True
            warn(f"{_misfit(name, line, cells, header)} Such rows were read as far as they go.")
        yield cells[column]


def _opening(lines: Iterator[str]) -> list[str]:
    """The first lines, however many blank ones lead them."""
    for blanks, line in enumerate(lines):
        if line.strip(",;| \t\n"):
            return ["\n"] * blanks + [line, *islice(lines, OPENING_LINES)]
    return []


def _misfit(name: str, line: int, cells: list[str], header: Row) -> str:
    return (
        f"{name}, line {line:,}: the header has {len(header.cells)} columns, separated by "
        f"{header.delimiter!r}, but this row has {len(cells)}."
    )


def _rows(name: str, lines: Iterator[str], header: Row) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line.

    Spreadsheets quote the cells of a tab-separated file, but most programs leave quotes there as
    plain text. So such a row is split at its tabs if it is not well quoted, or if its quotes
    would swallow lines that are whole rows themselves. The same goes for a single column.
    """
    tabs = len(header.cells) - 1
    # No decoded text holds TOKEN_END, so a single column is never split.
    delimiter = header.delimiter if tabs else TOKEN_END
    may_be_bare = delimiter in ("\t", TOKEN_END)
    feed = _Feed(lines, header.last_line)
    reader = csv.reader(feed, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    while True:
        line = feed.begin_row()
        try:
            cells = next(reader, None)
            bare = may_be_bare and tabs > 0 and (len(feed.row) > 1 or len(cells or ()) <= tabs)
            bare = bare and all(text.count(delimiter) == tabs for text in feed.row)
        except csv.Error as error:
            bare = may_be_bare and feed.row[0].count(delimiter) == tabs
            if not bare:
                raise InvalidInput(
                    f"{name}, line {line:,}: a quote in this row is stray or never closed "
                    f"({error}). {_QUOTING}",
                    param="files",
                ) from None
        if not feed.row:
            return
        yield line, feed.keep_first().rstrip("\n").split(delimiter) if bare else cells or []


class _Feed:
    """Gives lines to the CSV reader, and can take back those of the row in hand."""

    def __init__(self, lines: Iterator[str], lines_read: int) -> None:
        self._lines = lines
        self._lines_read = lines_read
        self._returned: deque[str] = deque()
        self.row: list[str] = []

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        self.row.append(self._returned.popleft() if self._returned else next(self._lines))
        return self.row[-1]

    def begin_row(self) -> int:
        self._lines_read += len(self.row)
        self.row.clear()
        return self._lines_read + 1

    def keep_first(self) -> str:
        self._returned.extendleft(reversed(self.row[1:]))
        del self.row[1:]
        return self.row[0]
