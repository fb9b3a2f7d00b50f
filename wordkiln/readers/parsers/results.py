"""What a parser returns: an article with its outline, a workbook's sheets, or a refusal."""

from collections.abc import Sequence
from typing import Any, NamedTuple

LONGEST_HEADING = 300
_CONTROL = bytes([*range(9), *range(14, 32)])


class Section(NamedTuple):
    """A part of a text that lies under the same headings and on one page."""

    start: int
    headings: tuple[str, ...] = ()
    page: int | None = None


class Outline(NamedTuple):
    title: str | None = None
    sections: Sequence[Section] = (Section(0),)
    """Each lasts until the next one starts, and the first starts at 0."""


class Article(NamedTuple):
    text: str
    outline: Outline
    fields: dict[str, Any]
    warning: str | None = None


class Sheet(NamedTuple):
    name: str
    hidden: bool
    first_row: int
    """The number of the first of `rows`, from 1."""
    rows: list[list[Any]]
    """The cells, as values of JSON's types. An empty one is None."""


Parsed = Article | list[Sheet]


class Unreadable(Exception):
    """A file cannot be read. The message is the cause, as a clause."""


def as_heading(text: object) -> str | None:
    """Return a title or a heading as one short line, or None if it is blank."""
    return " ".join(_printable(str(text or "")).split())[:LONGEST_HEADING] or None


def _printable(text: str) -> str:
    """Drop control characters, and replace halves of surrogate pairs."""
    return text.encode("utf-8", "replace").translate(None, _CONTROL).decode()


class ArticleWriter:
    """Joins headings and paragraphs into an article, and notes where each section starts."""

    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._size = 0
        self._sections = [Section(0)]
        self._headings: dict[int, str] = {}
        self._page: int | None = None
        self._has_body = False
        self._first_heading: str | None = None

    def turn_to(self, page: int) -> None:
        self._page, self._has_body = page, self._size > self._sections[-1].start
        self._start_section()

    def enter(self, level: int, heading: str) -> None:
        """Start a section, without writing its heading. Level 1 is the outermost."""
        self._headings = {outer: name for outer, name in self._headings.items() if outer < level}
        if name := as_heading(heading):
            self._headings[level] = name
        self._start_section()

    def heading(self, level: int, text: str) -> None:
        if text.strip():
            self.enter(level, text)
            self.paragraph(text, is_heading=True)
            if level == 1:
                self._first_heading = self._first_heading or as_heading(text)

    def paragraph(self, text: str, is_heading: bool = False) -> None:
        if text := _printable(text).strip():
            self._blocks.append(text)
            self._size, self._has_body = self._size + len(text) + 2, not is_heading

    def finish(self, title: object = None, fields: dict[str, Any] | None = None) -> Article:
        """Return the article. Without a `title`, it takes its first heading of level 1."""
        sections = self._sections
        if len(sections) > 1 and sections[-1].start == self._size:
            sections.pop()
        outline = Outline(as_heading(title) or self._first_heading, sections)
        return Article("\n\n".join(self._blocks), outline, fields or {})

    def _start_section(self) -> None:
        """Start a section here. Headings with nothing under them join the one that follows."""
        start = self._size if self._has_body else self._sections.pop().start
        self._sections.append(Section(start, tuple(self._headings.values()), self._page))
        self._has_body = False
