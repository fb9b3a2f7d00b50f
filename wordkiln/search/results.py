"""What an index's queries return."""

from typing import Any, Literal, NamedTuple

Mode = Literal["hybrid", "bm25", "dense"]


class Hit(NamedTuple):
    id: str
    score: float
    text: str | None
    """The document, or the best passage of a long one. None unless the index stores text."""
    fields: dict[str, Any]
    matched: list[str]
    """The document's words that match the query: folded, but not stemmed."""


class Document(NamedTuple):
    id: str
    text: str | None
    """None unless the index stores text."""
    fields: dict[str, Any]


class DocumentPage(NamedTuple):
    total: int
    data: list[Document]


class Duplicates(NamedTuple):
    ids: list[str]
    score: float
    """Each document shares at least this much of its terms with the group's first."""


class DuplicatesPage(NamedTuple):
    total: int
    data: list[Duplicates]
