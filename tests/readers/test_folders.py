"""Folders in which some files cannot be read."""

import io
import zipfile

import psutil
import pytest

import wordkiln
from tests.harness import documents as made
from tests.readers.uploads import documents
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput
from wordkiln.readers import parsing
from wordkiln.readers.parsers import pool

FILES = {
    "a.html": "<p>page</p>",
    "b.txt": "plain",
    "c.PDF": made.pdf(["portable"]),
    "d.docx": made.word("word"),
    "e.md": "*marked*",
    "f.pptx": made.slides(("slide", "", "")),
    "g.xlsx": made.workbook(a=[["text"], ["cell"]]),
}
TEXTS = ["page", "plain", "portable", "word", "marked", "slide", "cell"]


@pytest.fixture
def monitor():
    return Monitor()


def parsers():
    children = psutil.Process().children()
    return [child for child in children if child.is_running() and "parsers" in str(child.cmdline())]


def test_every_format_is_read_in_order_from_uploads_or_an_archive_and_no_process_stays():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
    assert documents(FILES) == documents({"all.zip": stream.getvalue()}) == TEXTS
    assert not parsers()


def test_unreadable_files_are_named_with_their_causes_and_counted_by_type(monitor):
    unreadable = {
        "cut.pdf": FILES["c.PDF"][:200],
        "cut.docx": FILES["d.docx"][:900],
        "text.xlsx": "no workbook",
        "scan.pdf": made.pdf(None),
        "locked.pdf": made.pdf(["a"], password="x"),
        "style.css": "p { color: red }",
        **{f"{number}.png": b"\x89PNG\0" for number in range(60)},
        "old.doc": b"\xd0\xcf\x11\xe0\0",
    }
    assert documents(unreadable | FILES, monitor) == TEXTS
    [*causes, others] = sorted(monitor.warnings)
    for name, cause in [
        *[("cut.pdf", "damaged"), ("cut.docx", "damaged"), ("text.xlsx", "damaged")],
        *[("scan.pdf", "no text layer"), ("locked.pdf", "password"), ("style.css", "a style")],
    ]:
        assert any(name in warning and cause in warning for warning in causes)
    assert others.startswith("Skipped 61 file(s) (60 png, 1 doc), hidden or not text: old.doc, ")


def test_a_job_whose_only_file_is_unreadable_fails_with_the_cause():
    with pytest.raises(InvalidInput, match=r"no text layer.*scan\.pdf"):
        documents({"scan.pdf": made.pdf(None)})


def test_a_file_that_unpacks_hugely_is_skipped_unread(monkeypatch, monitor):
    bomb = made.edited(FILES["d.docx"], "word/document.xml", lambda xml: xml + b" " * 5_000_000)
    monkeypatch.setattr(parsing, "Task", lambda *task: pool.Task(*task[:3], 4_000_000, task[4]))
    assert documents({"bomb.docx": bomb, "a.docx": FILES["d.docx"]}, monitor) == ["word"]
    assert "more than the limit of 4,000,000 bytes" in monitor.warnings[0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("__import__('ctypes').string_at(0)", "crashed its parser"),
        ("__import__('re').match('(a+)+b', 'a' * 99)", "not read within 1 seconds"),
        ("bytes(5 << 30)", "more than 4 GiB"),
    ],
    ids=["crash", "endless", "memory"],
)
def test_a_parser_that_fails_badly_costs_only_its_file(monkeypatch, monitor, fault, cause):
    program = (
        "from wordkiln.readers.parsers import html, worker; parse = html.parse\n"
        f"html.parse = lambda content, encoding: {fault} if content == b'bad' else "
        "parse(content, encoding)\nworker.serve()"
    )
    monkeypatch.setattr(pool, "_PROGRAM", program)
    monkeypatch.setattr(parsing, "SECONDS", 1.0 if "within" in cause else 60.0)
    files = {"a.html": "one", "bad.html": "bad", **{f"{n}.html": f"more{n}" for n in range(3)}}
    assert documents(files, monitor) == ["one", "more0", "more1", "more2"]
    [warning] = monitor.warnings
    assert cause in warning
    assert warning.endswith(": bad.html.")


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_files_in_two_encodings_get_a_message_that_names_one_of_each(encoding):
    files = {"a.txt": "plain", "b.txt": "退货说明".encode("gbk"), "c.md": "退货说明"}
    with pytest.raises(InvalidInput, match=r"differ.*c\.md is UTF-8, and b\.txt is not"):
        documents(files, encoding=encoding)


def test_a_classifier_takes_each_article_as_a_row_with_its_folder_as_its_label(tmp_path):
    files = {
        f"{label}/{n}.docx": made.word(label, f"n{n}") for label in ("wine", "tea") for n in "12"
    }
    model = wordkiln.train(algorithm="classifier", files=made.write_folder(tmp_path, files))
    assert [label[:2] for label in model.labels()] == [("tea", 2), ("wine", 2)]


@pytest.mark.parametrize("name", ["rows.data", "sms/rows.data"])
def test_columns_in_a_file_of_no_known_format_get_a_message_that_names_columns(tmp_path, name):
    made.write_folder(tmp_path, {name: "a red wine\tbar\na hot tea\tcafe\n"})
    with pytest.raises(InvalidInput, match=r"read\.columns"):
        wordkiln.train(algorithm="classifier", files=tmp_path)
