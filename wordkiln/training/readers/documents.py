"""The documents in one file, whatever its format."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from wordkiln.specs.reading import ReadSpec
from wordkiln.text.streams import DOCUMENT_END, without_marks
from wordkiln.training.readers.csv_rows import csv_texts
from wordkiln.training.readers.decoding import decoded, lines
from wordkiln.training.readers.json_lines import json_texts
from wordkiln.training.readers.unpack import Member

_SUFFIX = re.compile(r"\.(\w+?)(?: ?\(\d+\))?(?:\.(?:gz|gzip|bz2|xz|zst|zstd))?$")
_FORMATS = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl"} | dict.fromkeys(
    ("csv", "tsv", "tab"), "csv"
)


def marked_text(member: Member, read: ReadSpec, warn: Callable[[str], None]) -> Iterator[str]:
    """A file's text in pieces of any length, with a mark after each document."""
    pieces = decoded(member, read.encoding)
    end = DOCUMENT_END if read.document == "line" else "\n"
    form = read.format or _format_by_name(member.name)
    if form in (None, "text"):
        first = next(pieces)
        if form is None and (read.field != ReadSpec().field or first.startswith('{"')):
            warn(f"{member.name} was read as plain text. If it has fields, set read.format.")
        yield from (piece.replace("\n", end) for piece in chain([first], pieces))
    else:
        rows = lines(member.name, pieces)
        if form == "jsonl":
            texts = json_texts(member.name, rows, read.field)
        else:
            texts = csv_texts(member.name, rows, read, warn)
        yield from (without_marks(text) + end for text in texts)
    yield DOCUMENT_END


def _format_by_name(name: str) -> str | None:
    suffix = _SUFFIX.search(name.lower())
    return _FORMATS.get(suffix[1]) if suffix else None
