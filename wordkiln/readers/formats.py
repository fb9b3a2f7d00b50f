"""Choosing a file's format, and reading its rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from wordkiln.core.specs.reading import Format, ReadSpec
from wordkiln.readers.csv_rows import csv_records
from wordkiln.readers.decoding import MAX_RECORD_CHARS, decoded, too_long, whole_lines
from wordkiln.readers.files import Files
from wordkiln.readers.json_arrays import array_runs
from wordkiln.readers.json_records import Run, json_records
from wordkiln.readers.plain_text import LABEL_PREFIX, text_records
from wordkiln.readers.records import Column, Records, Warn
from wordkiln.readers.unpack import Member

_SUFFIX = re.compile(r"\.(\w+?)(?: ?\(\d+\))?(?:\.(?:gz|gzip|bz2|xz|zst|zstd))?$")
# An array, or an object that is laid out over several lines.
_SPREAD_JSON = re.compile(r"\[|\{ *\n")
_OPENING_CHARS = 64
_FORMATS: dict[str, Format] = {
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "json",
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    "parquet": "parquet",
    "pq": "parquet",
}


def format_of(member: Member, read: ReadSpec) -> Format:
    if member.is_parquet:
        return "parquet"
    suffix = _SUFFIX.search(member.name.lower())
    named = _FORMATS.get(suffix[1]) if suffix else None
    return read.format or named or ("csv" if read.columns else "text")


def plain_chunks(member: Member, read: ReadSpec, warn: Warn) -> Iterator[str]:
    """Return a plain text file's content, in chunks of any length."""
    chunks = decoded(member, read.encoding)
    first = next(chunks)
    if not read.format and (read.field != "text" or first.startswith(('{"', '[{"'))):
        warn(f"{member.name} was read as plain text. If it has fields, set read.format.")
    return chain([first], chunks)


def read_records(member: Member, columns: Sequence[Column], files: Files) -> Iterator[Records]:
    """Read the wanted columns of a file's rows, some thousands of rows at a time."""
    read, name = files.read, member.name
    match form := format_of(member, read):
        case "parquet":
            from wordkiln.readers.parquet import parquet_records

            return parquet_records(member, columns, files.context)
        case "csv" | "tsv":
            runs = (lines for _, lines in whole_lines(name, decoded(member, read.encoding)))
            return csv_records(name, runs, columns, read, files.warn)
        case "json" | "jsonl":
            opening, chunks = _opening(decoded(member, read.encoding))
            if _SPREAD_JSON.match(opening):
                return json_records(name, array_runs(name, chunks), columns, "record")
            return json_records(name, _filled_lines(name, chunks), columns, "line")
    opening, chunks = _opening(plain_chunks(member, read, files.warn))
    # A classifier's first rows may have no label.
    has_labels = opening.startswith(LABEL_PREFIX) or (
        read.label_field is not None and f"\n{LABEL_PREFIX}" in opening
    )
    labelled = form == "fasttext" or (not read.format and has_labels)
    if read.document == "file" and not labelled:
        return text_records(member, [([1], [_whole(name, chunks)])], columns, labelled)
    return text_records(member, _filled_lines(name, chunks), columns, labelled)


def _opening(chunks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Return the text's first characters after any white space, and all of its chunks."""
    taken, opening = [], ""
    for chunk in chunks:
        taken.append(chunk)
        opening = (opening + chunk).lstrip()
        if len(opening) > _OPENING_CHARS or len(taken) > _OPENING_CHARS:
            break
    return opening, chain(taken, chunks)


def _whole(name: str, chunks: Iterable[str]) -> str:
    taken, size = [], 0
    for chunk in chunks:
        taken.append(chunk)
        if (size := size + len(chunk)) > MAX_RECORD_CHARS:
            raise too_long(name, 1)
    return "".join(taken).strip()


def _filled_lines(name: str, chunks: Iterable[str]) -> Iterator[Run]:
    for first, lines in whole_lines(name, chunks):
        if all(lines) and not any(map(str.isspace, lines)):
            yield range(first, first + len(lines)), lines
        elif rows := [row for row, line in enumerate(lines, first) if line and not line.isspace()]:
            yield rows, [lines[row - first] for row in rows]
