"""Adding columns to one sheet of a workbook. Every other part of the file stays byte for byte.

A library that loads and saves a whole workbook would drop its charts and its formulas' values.
"""

import posixpath
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from wordkiln.core.context import Source
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.records import Column
from wordkiln.readers.sheets import fitting_sheet, layout
from wordkiln.readers.unpack import Member

_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def extend_workbook(
    source: Source,
    member: Member,
    read: ReadSpec,
    names: Sequence[str],
    added: Mapping[int, Sequence[Any]],
    target: Path,
) -> None:
    if not (zipfile.is_zipfile(source.path) and zipfile.Path(source.path, _BOOK).exists()):
        raise InvalidInput(
            f"{source.name} cannot be written back. Save it as .xlsx.", param="files"
        )
    assert isinstance(member.parsed, list)
    columns = [Column(name, "read.field") for name in read.text_fields]
    [sheet] = fitting_sheet(member.name, member.parsed, columns, read)
    header, _ = layout(member.name, sheet, columns, read, lambda _: None)
    with zipfile.ZipFile(source.path) as old, zipfile.ZipFile(target, "w") as new:
        part = _part_of(old, sheet.name)
        root = _parse(old, part)
        _add_cells(root, {header.last_line: names, **added})
        changed = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
        for entry in old.infolist():
            new.writestr(entry, changed if entry.filename == part else old.read(entry))


def _parse(archive: zipfile.ZipFile, part: str) -> Any:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def _part_of(archive: zipfile.ZipFile, name: str) -> str:
    [sheet] = (own for own in _parse(archive, _BOOK).iter("{*}sheet") if own.get("name") == name)
    [link] = (value for key, value in sheet.items() if key.endswith("}id"))
    [path] = (own.get("Target") for own in _parse(archive, _LINKS) if own.get("Id") == link)
    return str(posixpath.normpath(posixpath.join("/xl", path))[1:])


def _add_cells(root: Any, added: Mapping[int, Sequence[Any]]) -> None:
    """Write after the last column that is in use. An inline string is never run as a formula."""
    space, rows, number, width = f"{{{root.nsmap[root.prefix]}}}", {}, 0, 0
    for row in root.iter(f"{space}row"):
        rows[number := int(row.get("r", number + 1))] = row
        last = row.findall(f"{space}c")[-1:]
        width = max(width, len(row), *(xl_cell_to_rowcol(c.get("r", "A1"))[1] + 1 for c in last))
    for hint in root.findall(f"{space}dimension"):
        root.remove(hint)
    for number in added.keys() & rows.keys():
        rows[number].attrib.pop("spans", None)
        for column, value in enumerate(added[number], width):
            place = xl_rowcol_to_cell(number - 1, column)
            cell = etree.SubElement(rows[number], f"{space}c", r=place)
            if isinstance(value, str):
                cell.set("t", "inlineStr")
                text = etree.SubElement(etree.SubElement(cell, f"{space}is"), f"{space}t")
                text.text = _NOT_IN_XML.sub(" ", value)
            elif value is not None:
                etree.SubElement(cell, f"{space}v").text = repr(value)
