"""The wanted cells of each row in a CSV or TSV file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat
from operator import add, itemgetter

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.csv_header import Row, csv, find_header, is_blank
from wordkiln.readers.records import SHOWN, Column, Records, Warn, column_index, present_columns
from wordkiln.text.streams import TOKEN_END

_OPENING_LINES = 100
_OPENING_CHARS = 1 << 16
_QUOTING = 'Put a cell that holds a delimiter, a quote or a line break in quotes: "say ""hi"", Al".'

Rows = tuple[Sequence[int], list[list[str]]]
"""The line on which each row starts, and its cells."""


def csv_records(
    name: str, runs: Iterator[list[str]], columns: Sequence[Column], read: ReadSpec, warn: Warn
) -> Iterator[Records]:
    """Yield records from `runs`, the file's lines in lists."""
    lines: list[str] = []
    start = None
    for run in runs:
        if start is None:
            start = next(
                (len(lines) + at for at, x in enumerate(run) if not is_blank(x, read)), None
            )
        lines += run
        if start is not None and (
            len(lines) > start + _OPENING_LINES or sum(map(len, lines[start:])) > _OPENING_CHARS
        ):
            break
    if start is None:
        return
    header = find_header(name, lines[: start + _OPENING_LINES], columns, read, warn)
    if header is None:
        return
    where = "read.columns" if read.columns else f"line {header.above + 1:,}"
    columns = present_columns(columns, header.cells)
    places = [column_index(column, header.cells, name, where) for column in columns]
    needed = max(at for at, own in zip(places, columns, strict=True) if own.param != SHOWN)
    check = _RowCheck(name, header, needed, warn)
    body = filter(None, chain([lines[header.last_line :]], runs))
    end = header.above + bool(header.last_line) + 1
    for found in _split(name, body, header, read.quoted, warn):
        # A spreadsheet shows a cell with line breaks in one row.
        shown: Sequence[int] = range(end, end := end + len(found[1]))
        numbers, rows = check(found)
        if len(rows) < len(shown):
            shown = [*map(dict(zip(found[0], shown, strict=True)).__getitem__, numbers)]
        if needed < max(places):
            rows = [cells + [""] * (len(header.cells) - len(cells)) for cells in rows]
        if rows:
            values = [[*map(itemgetter(place), rows)] for place in places]
            yield Records(name, numbers, columns, values, sheet_rows=shown)


def every_row(name: str, lines: list[str], read: ReadSpec) -> tuple[Row, list[list[str]]]:
    """Return a whole table's header, and its rows as a spreadsheet has them, titles included."""
    start = next(at for at, line in enumerate(lines) if not is_blank(line, read))
    columns = [Column(field, "read.field") for field in read.text_fields]
    header = find_header(name, lines[: start + _OPENING_LINES], columns, read, lambda _: None)
    assert header
    rows = [next(csv.reader([line], delimiter=header.delimiter)) for line in lines[: header.above]]
    rows += [[*header.cells]] * bool(header.last_line)
    body = filter(None, [lines[header.last_line :]])
    for _, more in _split(name, body, header, read.quoted, lambda _: None):
        rows += more
    return header, rows


def _split(
    name: str, runs: Iterator[list[str]], header: Row, quoted: bool, warn: Warn
) -> Iterator[Rows]:
    """Yield rows as cells, treating quotes as plain text from the first badly quoted row on.

    That fallback applies only to tab-separated and one-column files, whose quotes most programs do
    not escape.
    """
    width = len(header.cells)
    # No decoded text holds TOKEN_END, so a single column is never split.
    delimiter = header.delimiter if width > 1 else TOKEN_END
    may_be_unquoted = delimiter in ("\t", TOKEN_END)
    line = header.last_line + 1
    lines: list[str] = []
    while lines or (lines := next(runs, [])):
        if not quoted or not (header.padded or '"' in "".join(lines)):
            yield range(line, line + len(lines)), [x.split(delimiter) if x else [] for x in lines]
            lines, line = [], line + len(lines)
            continue
        numbers, rows, fault = _parse(lines, runs, line, delimiter, header.padded)
        if may_be_unquoted and len(rows) < len(lines):
            _warn_of_merged_lines(name, lines, numbers, line, header, warn)
        yield numbers[:-1], rows
        lines, line, quoted = lines[numbers[-1] - line :], numbers[-1], not fault
        if fault and not (may_be_unquoted and lines[0].count(delimiter) == width - 1):
            raise InvalidInput(
                f"{name}, line {line:,}: a quote in this row is stray or never closed ({fault}). "
                f"{_QUOTING} If quotes are plain text, set read.quoted to false.",
                param="files",
            )


def _parse(
    lines: list[str], more: Iterable[list[str]], first: int, delimiter: str, padded: bool
) -> tuple[list[int], list[list[str]], str | None]:
    """Return the rows' first lines plus the next line, the rows, and any parse error.

    `lines` is extended from `more` if its last row continues beyond it.
    """

    def extend() -> Iterator[list[str]]:
        yield lines
        for run in more:
            lines.extend(run)
            yield run

    ended = map(add, chain.from_iterable(extend()), repeat("\n"))
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=padded, strict=True)
    numbers, rows, limit = [first], [], len(lines)
    try:
        for cells in reader:
            rows.append(cells)
            numbers.append(first + (count := reader.line_num))
            if count >= limit:
                break
    except csv.Error as error:
        return numbers, rows, str(error)
    return numbers, rows, None


def _warn_of_merged_lines(
    name: str, lines: list[str], numbers: list[int], first: int, header: Row, warn: Warn
) -> None:
    tabs = len(header.cells) - 1
    for start, end in pairwise(numbers):
        spanned = lines[start - first : end - first]
        if tabs and end - start > 1 and all(line.count("\t") == tabs for line in spanned):
            warn(
                f"{name}: lines {start:,} to {end - 1:,} were read as one row with a quoted cell. "
                "If each is a row, and quotes are plain text, set read.quoted to false."
            )
            return


class _RowCheck:
    """A filter that drops empty rows and repeated headers, and rejects rows of a wrong width."""

    def __init__(self, name: str, header: Row, last_wanted: int, warn: Warn) -> None:
        self._name = name
        self._header = header
        self._last_wanted = last_wanted
        self._warn = warn
        self._first_width = 0
        self._warned: set[str] = set()

    def __call__(self, run: Rows) -> Rows:
        numbers, rows = run
        names = self._header.cells
        if len(names) > 1 and names in rows:
            self._warn_once(
                numbers[rows.index(names)],
                "this row repeats the header, and was skipped, as is any other that does.",
            )
            kept = [at for at, cells in enumerate(rows) if cells != names]
            numbers, rows = [numbers[at] for at in kept], [rows[at] for at in kept]
        if set(map(len, rows)) == {len(names)} and all(map(str.strip, map(itemgetter(0), rows))):
            self._first_width = self._first_width or len(names)
            return numbers, rows
        kept = [at for at, cells in enumerate(rows) if self._fits(numbers[at], cells)]
        return [numbers[at] for at in kept], [rows[at] for at in kept]

    def _fits(self, line: int, cells: list[str]) -> bool:
        names = self._header.cells
        if not any(map(str.strip, cells)):
            # `""` is how one column's empty cell is written.
            return cells == [""] and len(names) == 1
        # Some programs end every row, but not the header, with a delimiter.
        self._first_width = self._first_width or len(cells)
        if len(cells) == len(names):
            return True
        extra = cells[len(names) :]
        misfit = (
            f"{'the header has' if self._header.last_line else 'read.columns names'} {len(names)} "
            f"columns, separated by {self._header.delimiter!r}, but this row has"
        )
        if (
            len(cells) <= self._last_wanted
            or any(extra)
            or (extra and len(cells) != self._first_width)
        ):
            raise InvalidInput(
                f"{self._name}, line {line:,}: {misfit} {len(cells)}. {_QUOTING}", param="files"
            )
        if any(map(str.strip, names[len(cells) :])):
            self._warn_once(line, f"{misfit} fewer. Such rows were read as far as they go.")
        return True

    def _warn_once(self, line: int, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(f"{self._name}, line {line:,}: {message}")
