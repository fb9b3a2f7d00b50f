"""The line that opens a word2vec file: how many vectors follow, and how wide they are."""

import re
from dataclasses import dataclass
from typing import Self

from wordkiln.errors import InvalidInput

_HEADER = re.compile(rb"\s*([0-9]{1,30})[ \t]+([0-9]{1,30})[ \t]*(?:\r\n?|\n|\Z)")


@dataclass(frozen=True)
class Header:
    count: int
    dim: int
    text: bytes
    """As the file has it, with the blank lines above."""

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
