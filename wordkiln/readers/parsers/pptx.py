"""A presentation's slides, with their tables and notes, by python-pptx."""

from collections.abc import Iterator
from typing import IO, Any

import pptx
from pptx.shapes.group import GroupShape

from wordkiln.readers.parsers.results import Article, ArticleWriter

# Programs give these titles to presentations whose authors gave none.
_STOCK_TITLES = ("PowerPoint Presentation", "PowerPoint 演示文稿")


def parse(file: IO[bytes]) -> Article:
    presentation, writer = pptx.Presentation(file), ArticleWriter()
    for number, slide in enumerate(presentation.slides, 1):
        writer.turn_to(number)
        writer.enter(1, "")
        if title := slide.shapes.title:
            writer.heading(1, " ".join(_texts([title])))
        for text in _texts(shape for shape in slide.shapes if shape != title):
            writer.paragraph(text)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder):
            writer.paragraph("".join(_texts([notes])))
    stated = presentation.core_properties.title
    return writer.finish(stated not in _STOCK_TITLES and stated)


def _texts(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _texts(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text.replace("\v", "\n")
        elif getattr(shape, "has_table", False):
            rows = ([" ".join(cell.text.split()) for cell in row.cells] for row in shape.table.rows)
            yield "\n".join(map("\t".join, rows))
