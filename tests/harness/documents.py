"""PDF and office files as bytes, written by libraries that Wordkiln does not read them with."""

import io
import zipfile

import docx
import openpyxl
import pptx
from fpdf import FPDF
from PIL import Image


def _saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def pdf(*pages, title=None, password=None):
    """A page is a list of lines and of (level, heading) pairs, or None for a picture."""
    document = FPDF()
    document.set_font("helvetica", size=11)
    if title:
        document.set_title(title)
    if password:
        document.set_encryption("owner", password)
    for page in pages:
        document.add_page()
        if page is None:
            document.image(Image.new("RGB", (20, 20)))
        for line in page or ():
            if isinstance(line, tuple):
                document.start_section(line[1], line[0] - 1)
            text = line[1] if isinstance(line, tuple) else line
            document.multi_cell(0, 6, text, new_x="LMARGIN", new_y="NEXT")
    return bytes(document.output())


def word(*blocks):
    """A block is a paragraph, a (level, heading) pair, or a table's list of rows."""
    document = docx.Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
        elif isinstance(block, tuple):
            document.add_heading(block[1], block[0])
        else:
            _fill(document.add_table(len(block), len(block[0])), block)
    return _saved(document)


def slides(*pages):
    """A slide is its title, its text or a table's rows, and its notes."""
    presentation = pptx.Presentation()
    for title, body, notes in pages:
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = title, notes
        if isinstance(body, str):
            slide.placeholders[1].text = body
        else:
            _fill(slide.shapes.add_table(len(body), len(body[0]), 0, 0, 9000, 9000).table, body)
    return _saved(presentation)


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    return _saved(book)


def edited(package, part, change):
    """Return an office file in which `change` has rewritten one part's bytes."""
    old, stream = zipfile.ZipFile(io.BytesIO(package)), io.BytesIO()
    with old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return stream.getvalue()


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def _fill(table, rows):
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells):
            table.cell(row, column).text = text
