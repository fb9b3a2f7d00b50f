from datetime import date, datetime

import pytest

from tests.harness.documents import workbook
from tests.readers.uploads import uploaded
from wordkiln.errors import InvalidInput
from wordkiln.readers.documents import DocumentReader

HEADER = ["id", "text", "price", "day"]
ROWS = [[1, "a red\nhat", 2.5, date(2024, 3, 1)], [2, 404, 7, datetime(2024, 3, 1, 18, 5)]]
READ = {"id_field": "id", "keep_fields": ["price", "day"]}
EXPECTED = [
    ("1", "a red\nhat", {"price": 2.5, "day": "2024-03-01"}),
    ("2", "404", {"price": 7, "day": "2024-03-01T18:05:00"}),
]


def read(content, **settings):
    with uploaded({"a.xlsx": content}, "index", read=READ | settings) as (job, context):
        return list(DocumentReader(job, context))


@pytest.mark.parametrize(
    ("sheets", "rows"),
    [
        ({"a": [HEADER, *ROWS]}, [2, 3]),
        ({"a": [["Our stock"], [], HEADER, ROWS[0], [], [" "], ROWS[1]]}, [4, 7]),
        ({"a": [[], [None, None, "Stock"], *([None, *row] for row in (HEADER, *ROWS))]}, [4, 5]),
        ({"a": [["ID", " Text", "PRICE", "Day"], *ROWS]}, [2, 3]),
        ({"a": [HEADER, ROWS[0], HEADER, ROWS[1]]}, [2, 4]),
        ({"cover": [["Read me", "first"]], "a": [HEADER, *ROWS], "empty": []}, [2, 3]),
        ({"a": [HEADER, *ROWS], "old": [HEADER, ROWS[0]], "hidden": ["old"]}, [2, 3]),
    ],
    ids=["clean", "title", "offset", "case", "repeated", "cover", "hidden"],
)
def test_a_sheet_gives_typed_rows_however_it_is_laid_out(sheets, rows):
    found = read(workbook(**sheets))
    assert [(each.id, each.text, each.fields) for each in found] == EXPECTED
    assert [each.row for each in found] == rows


def test_a_sheet_with_no_header_takes_its_columns_from_the_job():
    assert [each.text for each in read(workbook(a=ROWS), columns=HEADER)] == ["a red\nhat", "404"]


def test_one_of_several_sheets_that_fit_must_be_named():
    content = workbook(May=[HEADER, ROWS[0]], June=[HEADER, ROWS[1]])
    assert [each.id for each in read(content, sheet="june")] == ["2"]
    for settings in ({}, {"sheet": "July"}):
        with pytest.raises(InvalidInput, match="'May', 'June'") as raised:
            read(content, **settings)
        assert raised.value.param == "read.sheet"


def test_a_sheet_without_the_column_shows_its_header():
    with pytest.raises(InvalidInput, match=r"sheet 'a' has no column named 'text'.*'name', 'note'"):
        read(workbook(a=[["name", "note"], ["a", "b"]]))
