"""Recognising the formats of other tools' vector files from their first bytes."""

import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal, Self

from wordkiln.errors import InvalidInput

ColumnFormat = Literal["npz", "projector", "parquet"]

# A tab between numbers is taken too. No other white space divides: it may be part of a key.
GAP = b" \t"
FIELD = re.compile(rb"[^ \t]+")
NUMBER = re.compile(rb"(?i)[-+]?(?:(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)")
_SAMPLE_ROWS = 100
_HEADER = re.compile(rb"\s*([0-9]{1,30})[ \t]+([0-9]{1,30})[ \t]*(?:\r\n?|\n|\Z)")


@dataclass(frozen=True)
class Header:
    """The line that opens a word2vec file: the number of vectors and their dimension."""

    count: int
    dim: int
    text: bytes
    """The header as written in the file, including any blank lines above it."""

    @classmethod
    def find(cls, head: bytes) -> Self | None:
        match = _HEADER.match(head)
        return cls(int(match[1]), int(match[2]), match[0]) if match else None

    @property
    def line(self) -> int:
        return len(self.text.splitlines())

    def mismatch(self, found: str) -> InvalidInput:
        return InvalidInput(
            f"the header on line {self.line} promises {self.count} vectors, but {found}. If the "
            "file was cut short, fetch it again; if you edited it, correct the header."
        )


def write_header(count: int, dim: int) -> bytes:
    return f"{count} {dim}\n".encode()


def sample_widths(head: bytes) -> list[int]:
    """Return how many numbers end each of the first rows. A row's first field is its key."""
    lines = (line for line in head.splitlines() if line.strip(GAP))
    rows = (FIELD.findall(line) for _, line in zip(range(_SAMPLE_ROWS), lines, strict=False))
    return [sum(1 for _ in takewhile(NUMBER.fullmatch, fields[:0:-1])) for fields in rows]


def usual_width(widths: list[int]) -> int:
    """Return the most common width, the earliest on a tie, or 0 if no row ends in a number."""
    return next((width for width, _ in Counter(widths).most_common() if width), 0)


def column_format(path: Path) -> ColumnFormat | None:
    """Return the columnar format that a file has, if any, judged by its content."""
    with path.open("rb") as file:
        head = file.read(5)
    if head == b"PAR1\x15":
        return "parquet"
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist()) if head.startswith(b"PK") else set()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    if {"vectors.tsv", "metadata.tsv"} <= names:
        return "projector"
    return "npz" if names and all(name.endswith(".npy") for name in names) else None
