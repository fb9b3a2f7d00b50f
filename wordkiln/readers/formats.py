"""Reading a file's rows, in whichever format it has."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee

from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.csv_rows import csv_records
from wordkiln.readers.decoding import decoded, whole_lines, whole_text
from wordkiln.readers.file_types import TABLES, format_of
from wordkiln.readers.files import Files
from wordkiln.readers.json_arrays import array_runs
from wordkiln.readers.json_records import Run, json_records
from wordkiln.readers.parsers.results import Article, Outline
from wordkiln.readers.plain_text import LABEL_PREFIX, article_records, text_records
from wordkiln.readers.records import Column, Records, Warn
from wordkiln.readers.sheets import sheet_records, sheets_as_article
from wordkiln.readers.unpack import Member

# An array, or an object that is laid out over several lines.
_SPREAD_JSON = re.compile(r"\[|\{ *\n")
_OPENING_CHARS = 64


def plain_chunks(member: Member, read: ReadSpec, warn: Warn) -> Iterator[str]:
    """Return a plain text file's content, in chunks of any length."""
    chunks = decoded(member, read.encoding)
    first = next(chunks)
    if not read.format and (read.text_fields != ["text"] or first.startswith(('{"', '[{"'))):
        warn(f"{member.name} was read as plain text. If it has fields, set read.format.")
    return chain([first], chunks)


def read_records(member: Member, columns: Sequence[Column], files: Files) -> Iterator[Records]:
    """Read the wanted columns of a file's rows, some thousands of rows at a time."""
    read, name, form = files.read, member.name, format_of(member, files.read)
    if isinstance(article := member.parsed, Article):
        if article.warning:
            files.warn(f"{name}: {article.warning}.")
        return article_records(member, article, columns, read)
    if form in TABLES:
        is_lenient = read.by_file and not read.field and form != "parquet"
        chunks = decoded(member, read.encoding)
        return (_table_or_text if is_lenient else _table)(member, chunks, columns, files)
    opening, chunks = _opening(plain_chunks(member, read, files.warn))
    # A classifier's first rows may have no label.
    has_labels = opening.startswith(LABEL_PREFIX) or (
        read.label_field is not None and f"\n{LABEL_PREFIX}" in opening
    )
    labelled = form == "fasttext" or (not read.format and has_labels)
    if (read.document == "file" or read.by_file) and not labelled:
        return text_records(member, [([1], [whole_text(name, chunks)])], columns, read)
    return text_records(member, _filled_lines(name, chunks), columns, read, labelled)


def _table(
    member: Member, chunks: Iterator[str], columns: Sequence[Column], files: Files
) -> Iterator[Records]:
    read, name, form = files.read, member.name, format_of(member, files.read)
    if isinstance(member.parsed, list):
        return sheet_records(name, member.parsed, columns, read, files.warn)
    if form == "parquet":
        from wordkiln.readers.parquet import parquet_records

        return parquet_records(member, columns, files.context)
    if form in ("csv", "tsv"):
        runs = (lines for _, lines in whole_lines(name, chunks))
        return csv_records(name, runs, columns, read, files.warn)
    records, unit = json_runs(name, chunks)
    return json_records(name, records, columns, unit)


def json_runs(name: str, chunks: Iterator[str]) -> tuple[Iterator[Run], str]:
    """Return the texts of a file's records, and what their numbers count."""
    opening, chunks = _opening(chunks)
    if _SPREAD_JSON.match(opening):
        return array_runs(name, chunks), "record"
    return _filled_lines(name, chunks), "line"


def _table_or_text(
    member: Member, chunks: Iterator[str], columns: Sequence[Column], files: Files
) -> Iterator[Records]:
    """Read a table in a folder of documents. If it has no rows to search, it is one document."""
    chunks, again = tee(chunks)
    try:
        records = _table(member, chunks, columns, files)
        return chain([*islice(records, 1)], records)
    except InvalidInput as error:
        if error.param == "read.encoding":
            raise
        cause = error.message
    if format_of(member, files.read) in ("json", "jsonl"):
        files.skipped.by_cause["it holds no records with a text"].append(member.name)
        files.has_text = True
        return iter(())
    if isinstance(member.parsed, list):
        article = sheets_as_article(member.name, member.parsed, files.read)
    else:
        article = Article(whole_text(member.name, again), Outline(), {})
    files.warn(f"{member.name} was read as one document, and not as one for each row. {cause}")
    return article_records(member, article, columns, files.read)


def _opening(chunks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Return the text's first characters after any white space, and all of its chunks."""
    taken, opening = [], ""
    for chunk in chunks:
        taken.append(chunk)
        opening = (opening + chunk).lstrip()
        if len(opening) > _OPENING_CHARS or len(taken) > _OPENING_CHARS:
            break
    return opening, chain(taken, chunks)


def _filled_lines(name: str, chunks: Iterable[str]) -> Iterator[Run]:
    for first, lines in whole_lines(name, chunks):
        if all(lines) and not any(map(str.isspace, lines)):
            yield range(first, first + len(lines)), lines
        elif rows := [row for row, line in enumerate(lines, first) if line and not line.isspace()]:
            yield rows, [lines[row - first] for row in rows]
