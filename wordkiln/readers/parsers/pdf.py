"""A PDF's text layer, by pypdfium2. Its bookmarks are its headings."""

import re
from collections import defaultdict

import pypdfium2

from wordkiln.readers.parsers.results import Article, ArticleWriter, Unreadable

_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_IMAGE = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
# A full line of Chinese may end inside a word. A short one is a heading or a paragraph's last.
_WRAPPED_CHINESE = re.compile(r"\n(?<=[^\n]{24}[\u3400-\u9fff]\n)(?=[\u3400-\u9fff])")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_NUMBER, _PAGES_SHOWN = len("appendix1234"), 10


def parse(content: bytes) -> Article:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise Unreadable("it needs a password; save a copy without one") from None
        raise
    with document:
        writer, bookmarks, scanned = ArticleWriter(), _bookmarks(document), []
        for number, page in enumerate(document, 1):
            # PDFium writes U+FFFE for a hyphen that splits a word over two lines.
            text = page.get_textpage().get_text_range().replace("\ufffe", "").replace("\r\n", "\n")
            if not text.strip() and any(page.get_objects(_IMAGE)):
                scanned.append(number)
            page.close()
            writer.turn_to(number)
            _write_page(text, bookmarks[number], writer)
        article = writer.finish(document.get_metadata_value("Title"))
    if not article.text:
        raise Unreadable("it has no text layer, as a scan has none; run OCR on it")
    pages = ", ".join(map(str, scanned[:_PAGES_SHOWN])) + ", ..." * (len(scanned) > _PAGES_SHOWN)
    warning = f"{len(scanned):,} page(s) have pictures and no text layer, and gave no text: {pages}"
    return article._replace(warning=warning) if scanned else article


def _bookmarks(document: pypdfium2.PdfDocument) -> dict[int, list[tuple[int, str]]]:
    """Return the level and the title of each bookmark, by the number of its page."""
    found = defaultdict(list)
    for bookmark in document.get_toc():
        if (destination := bookmark.get_dest()) and (index := destination.get_index()) is not None:
            found[index + 1].append((bookmark.level + 1, bookmark.get_title()))
    return found


def _write_page(text: str, bookmarks: list[tuple[int, str]], writer: ArticleWriter) -> None:
    """Start each section at the line that is its title, or else as early on the page as it can."""
    lines = text.split("\n") if bookmarks else [text]
    for level, title in bookmarks:
        at = _line_of(title, lines)
        writer.paragraph(_unwrapped(lines[: at or 0]))
        writer.enter(level, title)
        if at is not None:
            writer.paragraph(lines[at], is_heading=True)
            lines = lines[at + 1 :]
    writer.paragraph(_unwrapped(lines))


def _line_of(title: str, lines: list[str]) -> int | None:
    """Return the first line that has the title's letters, perhaps after a section's number."""
    if words := _WORD.findall(title.lower()):
        letters = "".join(words)
        for at, line in enumerate(map(str.lower, lines)):
            own = "".join(_WORD.findall(line)) if words[-1] in line else ""
            if own.endswith(letters) and len(own) <= len(letters) + _LONGEST_NUMBER:
                return at
    return None


def _unwrapped(lines: list[str]) -> str:
    return _WRAPPED_CHINESE.sub("", "\n".join(lines))
