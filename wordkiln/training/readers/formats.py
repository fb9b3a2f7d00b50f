"""Choosing a file's format, and reading its rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from wordkiln.specs.reading import Format, ReadSpec
from wordkiln.training.readers.csv_rows import csv_records
from wordkiln.training.readers.decoding import decoded, whole_lines
from wordkiln.training.readers.json_records import Run, json_records
from wordkiln.training.readers.plain_text import LABEL_PREFIX, text_records
from wordkiln.training.readers.records import Column, Records, Warn
from wordkiln.training.readers.unpack import Member

_SUFFIX = re.compile(r"\.(\w+?)(?: ?\(\d+\))?(?:\.(?:gz|gzip|bz2|xz|zst|zstd))?$")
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
    suffix = _SUFFIX.search(member.name.lower())
    named = _FORMATS.get(suffix[1]) if suffix else None
    return read.format or named or ("csv" if read.columns else "text")


def plain_pieces(member: Member, read: ReadSpec, warn: Warn) -> Iterator[str]:
    """A plain text file in pieces of any length."""
    pieces = decoded(member, read.encoding)
    first = next(pieces)
    if not read.format and (read.field != "text" or first.startswith(('{"', '[{"'))):
        warn(f"{member.name} was read as plain text. If it has fields, set read.format.")
    return chain([first], pieces)


def read_records(
    member: Member, read: ReadSpec, columns: Sequence[Column], warn: Warn
) -> Iterator[Records]:
    """The wanted columns of a file's rows, some thousands of rows at a time."""
    form, name = format_of(member, read), member.name
    if form in ("text", "fasttext"):
        pieces = plain_pieces(member, read, warn)
        first = next(pieces)
        labelled = form == "fasttext" or (
            not read.format and first.lstrip().startswith(LABEL_PREFIX)
        )
        return text_records(member, _filled_lines(name, chain([first], pieces)), columns, labelled)
    pieces = decoded(member, read.encoding)
    if form in ("csv", "tsv"):
        runs = (lines for _, lines in whole_lines(name, pieces))
        return csv_records(name, runs, columns, read, warn)
    return json_records(name, _filled_lines(name, pieces), columns)


def _filled_lines(name: str, pieces: Iterable[str]) -> Iterator[Run]:
    for first, lines in whole_lines(name, pieces):
        if all(lines) and not any(map(str.isspace, lines)):
            yield range(first, first + len(lines)), lines
        elif rows := [row for row, line in enumerate(lines, first) if line and not line.isspace()]:
            yield rows, [lines[row - first] for row in rows]
