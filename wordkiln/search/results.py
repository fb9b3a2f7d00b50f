"""The results of queries on an index."""

from typing import Any, Literal, NamedTuple

__all__ = ["Document", "DocumentPage", "Duplicates", "DuplicatesPage", "Facet", "Hit"]

Mode = Literal["hybrid", "bm25", "dense"]


class Hit(NamedTuple):
    id: str
    score: float
    text: str | None
    """The document, or the best passage of a long one. Empty unless the index stores text."""
    fields: dict[str, Any]
    matched: list[str]
    """The document's words that match the query, as it spells them but in lower case."""
    title: str | None
    section: list[str]
    """The headings above the passage, outermost first."""
    page: int | None
    """The passage's page or slide, from 1."""
    start: int | None
    """With `end`, the passage's place in the document's text, in characters."""
    end: int | None
    relevance: float
    """From 0 to 1. Unlike `score`, it means the same for every query."""


class Facet(NamedTuple):
    value: Any
    count: int  # type: ignore[assignment]


class Citation(NamedTuple):
    """The fields of a `Hit` that say where its passage is, as an index stores them."""

    title: str | None
    section: list[str]
    page: int | None
    start: int | None
    end: int | None

    @property
    def context(self) -> list[str]:
        """The title and the headings, each once."""
        return [*filter(None, dict.fromkeys([self.title, *self.section]))]


class Document(NamedTuple):
    id: str
    text: str | None
    """Empty unless the index stores text."""
    fields: dict[str, Any]
    title: str | None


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
