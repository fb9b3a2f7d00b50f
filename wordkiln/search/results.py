"""The results of queries on an index."""

from typing import Any, Literal, NamedTuple

__all__ = ["Document", "DocumentPage", "Duplicates", "DuplicatesPage", "Hit"]

Mode = Literal["hybrid", "bm25", "dense"]


class Hit(NamedTuple):
    id: str
    score: float
    text: str | None
    """The document, or the best passage of a long one. Empty unless the index stores text."""
    fields: dict[str, Any]
    matched: list[str]
    """The document's words that match the query: folded, but not stemmed."""


class Document(NamedTuple):
    id: str
    text: str | None
    """Empty unless the index stores text."""
    fields: dict[str, Any]


class DocumentPage(NamedTuple):
    total: int
    data: list[Document]


class Duplicates(NamedTuple):
    ids: list[str]
    score: float
    """The least Jaccard index between a document of the group and the group's first."""


class DuplicatesPage(NamedTuple):
    total: int
    data: list[Duplicates]
