"""A workbook's sheets, by python-calamine. A formula gives the value that was saved with it."""

from typing import IO

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from wordkiln.readers.parsers.json_values import as_json_value
from wordkiln.readers.parsers.results import Sheet, Unreadable


def parse(file: IO[bytes]) -> list[Sheet]:
    try:
        workbook, sheets = CalamineWorkbook.from_filelike(file), []
    except PasswordError:
        raise Unreadable("it needs a password; save a copy without one") from None
    for about in workbook.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            # A workbook stores every number as a float, so whole ones are made integers.
            rows = as_json_value(sheet.to_python(empty_as_none=True), typed=False)
            hidden = about.visible != SheetVisibleEnum.Visible
            sheets.append(Sheet(about.name, hidden, (sheet.start or (0, 0))[0] + 1, rows))
    return sheets
