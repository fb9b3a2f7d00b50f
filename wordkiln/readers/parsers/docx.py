"""A Word document's paragraphs, tables and notes, by python-docx."""

import re
from collections.abc import Iterator
from typing import IO, Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from wordkiln.readers.parsers.results import Article, ArticleWriter

_PARAGRAPH, _ROW, _CELL, _TEXT = map(qn, ("w:p", "w:tr", "w:tc", "w:t"))
_LEVEL, _STYLE, _VALUE = map(qn, ("w:outlineLvl", "w:pStyle", "w:val"))
_SIGNS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# A text box is stored twice, and so is text whose move was tracked. Contents repeat the headings.
_REPEATS = (
    ".//*[local-name() = 'Fallback'] | .//w:moveFrom | .//w:tabs"
    " | .//w:sdt[w:sdtPr/w:docPartObj/w:docPartGallery/@w:val = 'Table of Contents']"
)
_HEADING_STYLE = re.compile(r"heading (\d)|title", re.IGNORECASE)
_TITLE, _BODY = 0, 10


def parse(file: IO[bytes]) -> Article:
    """Read the XML that the library opens. Its own `text` omits text boxes and tracked changes."""
    document, writer, title = docx.Document(file), ArticleWriter(), None
    levels = {style.style_id: _style_level(style) for style in document.styles if style.type == 1}
    for repeat in document.element.body.xpath(_REPEATS):
        repeat.getparent().remove(repeat)
    for block in _outermost(document.element.body, _PARAGRAPH, _ROW):
        level, text = _level(block, levels), _text(block)
        if level == _TITLE:
            title = title or text.strip()
        if _TITLE < level < _BODY:
            writer.heading(level, text)
        else:
            writer.paragraph(text, is_heading=level == _TITLE)
    for link in document.part.rels.values():
        if link.reltype.endswith(("/footnotes", "/endnotes")):
            notes = "\n".join(map(_text, _outermost(parse_xml(link.target_part.blob), _PARAGRAPH)))
            writer.enter(1, "")
            writer.paragraph(notes)
    # The library makes up the title "Word Document" for a file that has no properties.
    stated = document.core_properties.title
    return writer.finish(title or (stated != "Word Document" and stated))


def _outermost(element: Any, *tags: str) -> Iterator[Any]:
    for child in element:
        yield from [child] if child.tag in tags else _outermost(child, *tags)


def _text(element: Any) -> str:
    if element.tag == _ROW:
        return "\t".join(" ".join(_text(cell).split()) for cell in _outermost(element, _CELL))
    parts = element.iterdescendants(_TEXT, qn("m:t"), _PARAGRAPH, *_SIGNS)
    return "".join(
        "\n" if part.tag == _PARAGRAPH else _SIGNS.get(part.tag) or part.text or ""
        for part in parts
    )


def _level(block: Any, levels: dict[str, int]) -> int:
    properties = block.find(qn("w:pPr"))
    stated = {} if properties is None else {each.tag: each.get(_VALUE) for each in properties}
    return (
        int(stated[_LEVEL]) + 1 if _LEVEL in stated else levels.get(stated.get(_STYLE, ""), _BODY)
    )


def _style_level(style: Any, depth: int = 0) -> int:
    """Return a paragraph style's outline level, which it may have from the style that it is on."""
    if named := _HEADING_STYLE.fullmatch(style.name or ""):
        return int(named[1] or _TITLE)
    if stated := style.element.xpath("w:pPr/w:outlineLvl/@w:val"):
        return int(stated[0]) + 1
    return _style_level(style.base_style, depth + 1) if style.base_style and depth < 9 else _BODY
