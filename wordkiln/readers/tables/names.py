"""The names of a table's columns, before a job has named any of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.csv_header import DELIMITERS, Row, filled_rows, find_header
from wordkiln.readers.decoding import decoded, whole_lines
from wordkiln.readers.file_types import format_of
from wordkiln.readers.formats import json_runs
from wordkiln.readers.json_records import AS_WRITTEN
from wordkiln.readers.records import Column
from wordkiln.readers.sheets import as_cells, chosen_sheets
from wordkiln.readers.unpack import Member

_OPENING_ROWS = 100


def first_row(member: Member, read: ReadSpec) -> tuple[list[str], str | None]:
    """Return the cells that seem to be a table's header, and any delimiter between them."""
    form = format_of(member, read)
    if isinstance(member.parsed, list):
        sheets = chosen_sheets(member.name, member.parsed, read)
        rows: list[list[Any]] = next((sheet.rows for sheet in sheets if sheet.rows), [[]])[
            :_OPENING_ROWS
        ]
        filled = [cells for cells in map(as_cells, rows) if any(cells)] or [[]]
        return next((cells for cells in filled if sum(map(bool, cells)) > 1), filled[0]), None
    if form == "parquet":
        from wordkiln.readers.parquet import parquet_names

        return parquet_names(member), None
    chunks = decoded(member, read.encoding)
    if form in ("json", "jsonl"):
        texts = chain.from_iterable(texts for _, texts in json_runs(member.name, chunks)[0])
        return [*dict.fromkeys(chain.from_iterable(map(_keys, islice(texts, _OPENING_ROWS))))], None
    lines = chain.from_iterable(lines for _, lines in whole_lines(member.name, chunks))
    header = _header(member.name, [*islice(lines, _OPENING_ROWS)], read)
    return (header.cells, header.delimiter) if header else ([], None)


def distinct_names(cells: Sequence[str]) -> list[str]:
    """Number the columns that share a name, as `read.field` may. Those with none are left out."""
    counts, seen, names = Counter(cells), Counter[str](), []
    for name in filter(str.strip, cells):
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if counts[name] > 1 else name)
    return names


def _header(name: str, lines: list[str], read: ReadSpec) -> Row | None:
    """Return the header that has the text's column, or else that of the most regular table."""
    with suppress(InvalidInput):
        return find_header(name, lines, [Column(read.text_fields[0], "")], read, lambda _: None)
    tables = [[*filled_rows(lines, each, read)] for each in read.delimiter or DELIMITERS]
    return max(map(_below_title, tables), key=lambda scored: scored[0])[1]


def _below_title(rows: list[Row]) -> tuple[tuple[int, int], Row]:
    """Single cells are a title only if they are few, and all the rows below have one width."""
    start = next((at for at, row in enumerate(rows) if row.is_split), 0)
    fitting = sum(len(row.cells) == len(rows[start].cells) for row in rows[start:])
    if not rows[start].is_split or (start and not start + 1 < fitting == len(rows) - start):
        return (0, len(rows[0].cells)), rows[0]
    return (fitting, len(rows[start].cells)), rows[start]


def _keys(text: str) -> list[str]:
    def paths(record: Any, prefix: str) -> Iterator[str]:
        for key, value in record.items():
            yield from (
                paths(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]
            )

    try:
        return [*paths(AS_WRITTEN.decode(text), "")]
    except (ValueError, AttributeError, RecursionError):  # The reader says what is wrong with it.
        return ["text"]
