"""A document, and many of them held as columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

from wordkiln.text.streams import as_block


class Document(NamedTuple):
    text: str
    id: str
    labels: tuple[str, ...]
    pair: str | None
    """The text of `read.pair_field`, if that is set."""
    fields: Mapping[str, Any]
    """Each of `read.keep_fields`; None where the row has no such value."""
    file: str
    row: int
    """The line on which it starts, or its row in a Parquet file, from 1."""

    @property
    def place(self) -> str:
        """Where it came from, to open a message with."""
        return f"{self.file}, row {self.row:,}"


@dataclass(frozen=True)
class Batch:
    """Documents that follow one another in one file: about half a million characters of it."""

    texts: list[str]
    ids: list[str]
    labels: list[tuple[str, ...]]
    pairs: list[str] | None
    fields: dict[str, list[Any]]
    file: str
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Document]:
        values = zip(*self.fields.values(), strict=True) if self.fields else repeat(())
        fields = map(dict, map(zip, repeat(tuple(self.fields)), values))
        pairs = self.pairs or repeat(None)
        return map(
            Document, self.texts, self.ids, self.labels, pairs, fields, repeat(self.file), self.rows
        )

    def place(self, at: int) -> str:
        """Where one of them came from, to open a message with."""
        return f"{self.file}, row {self.rows[at]:,}"

    def block(self) -> str:
        """The texts in the form that `TextPipeline.stream` takes."""
        return as_block(self.texts)
