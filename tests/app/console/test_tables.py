"""The server's preview of a file, and its labelled copy."""

import csv
import io
import json
import subprocess
import zipfile

import httpx
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.classify.tickets import as_csv, tickets
from tests.harness.programs import program


@pytest.fixture(scope="module", autouse=True)
def _model(serve):
    texts, labels = tickets(80)
    labels = [label.replace("travel", "=1+1") for label in labels]
    serve("tables", as_csv(texts, labels), "classifier", files=["rows.csv"])


@pytest.fixture
def call(service):
    def post(action, name, content, read=(), **query):
        query |= {"name": name, "read": json.dumps(dict(read)), "ref": "tables"}
        return service.client.post(f"/v1/admin/tables/{action}", params=query, content=content)

    return post


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "kept"
    book.save(file)
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "columns", "rows"),
    [
        ("a.csv", "note\none\ntwo\nthree\na; b\nc; d\n", ["note"], 5),
        ("a.csv", "Report\n\nnote;n\na, b;1\nc;2\nd\n", ["note", "n"], 3),
        ("a.csv", "note,,note\na,b,c\n", ["note (1)", "note (2)"], 1),
        ("a.jsonl", '{"a": {"b": 1}}\n{"a": {"b": 2}, "c": "d"}\n', ["a.b", "c"], 2),
        ("a.xlsx", workbook(["Title"], [], ["note", "n"], ["a", 1]), ["note", "n"], 1),
        ("a.parquet", parquet(note=["a"], n=[1]), ["note", "n"], 1),
        ("a.html", "<script>no</script><p>yes</p>", None, 1),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_the_preview_finds_the_columns(call, name, content, columns, rows):
    found = call(
        "preview", name, content, {"field": "note"} if "Report" in str(content) else {}
    ).json()
    assert (found["columns"], len(found["rows"])) == (columns, rows)


def test_a_csv_comes_back_with_every_row_and_cell_in_its_own_dialect(call):
    content = (
        'Café report\r\n\r\nText;Sum\r\nmy card;-1,234.50\r\n\r\n;\r\n"a\nrefund";-5%\r\n'
        f"flight abroad;-1.5E-05\r\n{'password ' * 14_000};=A1\r\n"
    )
    reply = call("label", "a.csv", content.encode("cp1252"), {"encoding": "cp1252"})
    rows = [*csv.reader(io.StringIO(reply.content.decode("cp1252"), newline=""), delimiter=";")]
    assert [row[:3] for row in rows[:-1]] == [
        ["Café report"], [], ["Text", "Sum", "predicted_label"], ["my card", "-1,234.50", "card"],
        [], ["", ""], ["a\nrefund", "-5%", "refund"], ["flight abroad", "-1.5E-05", "'=1+1"],
    ]  # fmt: skip
    assert rows[-1][1:3] == ["'=A1", "login"]


def test_one_column_keeps_its_rows_and_either_of_two_namesakes_can_be_chosen(call):
    reply = call("label", "a.csv", "text\nmy card\n\nchip; pin\nplastic; card\n")
    assert [row[:2] for row in csv.reader(io.StringIO(reply.text))] == [
        ["text", "predicted_label"], ["my card", "card"], [],
        ["chip; pin", "card"], ["plastic; card", "card"],
    ]  # fmt: skip
    both = "text,text\nmy card,a refund\n"
    assert ",refund," in call("label", "a.csv", both, {"field": "text (2)"}).text
    assert "'text (2)'" in call("label", "a.csv", both).json()["error"]["message"]


def test_records_and_parquet_keep_their_values(call):
    record = '{"text": "my card", "n": 1.10, "probability": null}'
    for name, content in ("a.jsonl", f"\n{record}\n"), ("a.json", f"[{record}]"):
        assert (
            f'{record[:-1]}, "predicted_label": "card", "new_probability": '
            in call("label", name, content).text
        )
    table = pq.read_table(
        io.BytesIO(call("label", "a.parquet", parquet(text=["my card", None], n=[1, 2])).content)
    )
    assert table.select(range(3)).to_pydict() == {
        "text": ["my card", None],
        "n": [1, 2],
        "predicted_label": ["card", None],
    }


def test_a_workbook_changes_only_by_its_new_cells_and_libreoffice_runs_none(call, tmp_path):
    content = workbook(["Title"], ["text", "n"], ["my card", -1.5], [], ["flight abroad", "=2+3"])
    labelled = call("label", "a.xlsx", content).content
    old, new = (zipfile.ZipFile(io.BytesIO(each)) for each in (content, labelled))
    assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
        "xl/worksheets/sheet1.xml"
    ]
    rows = openpyxl.load_workbook(io.BytesIO(labelled)).active.iter_rows(
        min_row=2, max_col=3, values_only=True
    )
    assert [*rows] == [
        ("text", "n", "predicted_label"),
        ("my card", -1.5, "card"),
        (None,) * 3,
        ("flight abroad", "=2+3", "=1+1"),
    ]

    (tmp_path / "book.xlsx").write_bytes(labelled)
    (tmp_path / "rows.csv").write_bytes(
        call("label", "a.csv", 'text,n\nflight,=2+3\nchip,"-1,234.50"\n').content
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "csv", "--outdir", "out"]
    subprocess.run([*command, "book.xlsx", "rows.csv"], cwd=tmp_path, check=True, timeout=120)
    book, table = (
        [*csv.reader((tmp_path / "out" / name).read_text().splitlines())]
        for name in ("book.csv", "rows.csv")
    )
    assert book[4][:3] == ["flight abroad", "5", "=1+1"]
    assert [row[1:3] for row in table[1:]] == [["'=2+3", "'=1+1"], ["-1234.5", "card"]]


def test_a_document_or_plain_lines_come_back_as_a_table(call):
    reply = call("label", "a.md", "# Lost\n\nmy plastic card")
    assert (reply.headers["X-Ending"], reply.text.splitlines()[1][:10]) == (".csv", "a.md,card,")
    assert len(call("label", "a.txt", "my card\n\na refund\n").text.splitlines()) == 4


def test_the_routes_need_the_admin_key_and_refuse_bad_input_clearly(call, service):
    for action in ("preview", "label", "suggest"):
        assert (
            httpx.post(f"{service.url}/v1/admin/tables/{action}", trust_env=False).status_code
            == 401
        )
    assert call("label", "a.csv", "").status_code == 422
    assert call("label", "a.csv", "text\na", {"encoding": "klingon"}).status_code == 422
    assert call("preview", "absent.csv", "", stored=True).status_code in (404, 422)
