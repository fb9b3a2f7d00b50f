"""Writing a file again, in its own format, with more columns beside the rows that a job reads."""

import codecs
import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from wordkiln.core.context import JobContext
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.readers.csv_rows import every_row
from wordkiln.readers.decoding import decoded, whole_lines
from wordkiln.readers.file_types import format_of
from wordkiln.readers.formats import json_runs
from wordkiln.readers.parsers.results import Article
from wordkiln.readers.records import column_indices
from wordkiln.readers.tables.names import first_row
from wordkiln.readers.tables.preview import first_file
from wordkiln.readers.tables.workbooks import extend_workbook
from wordkiln.readers.unpack import Member
from wordkiln.runtime.cells import inert

Added = Mapping[int, Sequence[Any]]
"""The new cells of each row, by the number that a `Batch` gives it."""


def extend(job: Job, context: JobContext, names: Sequence[str], added: Added, target: Path) -> str:
    """Write the file with columns that have unused `names`. Return what its name should end in.

    A file that is no table becomes a CSV file.
    """
    with first_file(job, context) as (member, _):
        form, read = format_of(member, job.read), job.read
        is_table = form not in ("text", "fasttext") and not isinstance(member.parsed, Article)
        taken = first_row(member, read)[0] if is_table else []
    names = [_unused(name, taken) for name in names]
    with first_file(job, context) as (member, _):
        line_end = "\r\n" if b"\r" in member.head else "\n"
        if form == "xlsx":
            extend_workbook(context.sources[job.files[0]], member, read, names, added, target)
        elif form == "parquet":
            from wordkiln.readers.parquet import extend_parquet

            extend_parquet(member, names, added, target)
        elif form in ("json", "jsonl"):
            _write(
                _records(member, read, names, added).replace("\n", line_end), member, read, target
            )
        else:
            rows, delimiter = (_table if is_table else _lines)(member, read, names, added)
            _write(_as_csv(rows, delimiter, line_end), member, read, target)
    return "" if is_table else ".csv"


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"new_{name}", taken) if column_indices(name, taken) else name


def _all_lines(member: Member, read: ReadSpec) -> list[str]:
    runs = whole_lines(member.name, decoded(member, read.encoding))
    return [*chain.from_iterable(lines for _, lines in runs)]


def _table(
    member: Member, read: ReadSpec, names: list[str], added: Added
) -> tuple[list[list[Any]], str]:
    header, rows = every_row(member.name, _all_lines(member, read), read)
    more = {header.above + 1: names} if header.last_line else {}
    width = max(len(rows[number - 1]) for number in [*more, *added])
    for number, cells in chain(more.items(), added.items()):
        rows[number - 1] += [""] * (width - len(rows[number - 1])) + [*cells]
    is_told = len(header.cells) > 1 or format_of(member, read) == "tsv"
    return rows, header.delimiter if is_told else ","


def _lines(
    member: Member, read: ReadSpec, names: list[str], added: Added
) -> tuple[list[list[Any]], str]:
    is_article = isinstance(member.parsed, Article)
    lines = enumerate([member.name] if is_article else _all_lines(member, read), 1)
    header = ["file" if is_article else "text", *names]
    return [header, *([line, *added.get(number, ())] for number, line in lines)], ","


def _as_csv(rows: Iterable[list[Any]], delimiter: str, line_end: str) -> str:
    text = io.StringIO()
    cells = ([inert("" if cell is None else str(cell)) for cell in row] for row in rows)
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(cells)
    return text.getvalue()


def _records(member: Member, read: ReadSpec, names: list[str], added: Added) -> str:
    """Add keys to the text of each record, so that its numbers stay as they were written."""
    runs, unit = json_runs(member.name, decoded(member, read.encoding))
    texts = {number: text for run in runs for number, text in zip(*run, strict=True)}
    for number, cells in added.items():
        keys = json.dumps(dict(zip(names, cells, strict=True)), ensure_ascii=False)
        texts[number] = f"{texts[number].rstrip()[:-1].rstrip()}, {keys[1:]}"
    if unit == "record":
        return "[\n" + ",\n".join(texts.values()) + "\n]\n"
    return "".join(f"{texts.get(number, '')}\n" for number in range(1, max(texts) + 1))


def _write(text: str, member: Member, read: ReadSpec, target: Path) -> None:
    """Keep the file's byte order mark, and its encoding if that has the labels."""
    encoding = "utf-8-sig" if member.head.startswith(codecs.BOM_UTF8) else read.encoding
    with suppress(UnicodeEncodeError):
        target.write_bytes(text.encode(encoding))
        return
    target.write_bytes(text.encode("utf-8-sig", "replace"))
