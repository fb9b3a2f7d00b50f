import csv
import json

import pytest
from pydantic import ValidationError

from tests.readers.uploads import documents
from wordkiln.core.context import Monitor
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers import decoding

TEXTS = ["hello, wörld", '猫 said "hi"; twice']
CLEAN = {
    "a.txt": 'hello, wörld\n猫 said "hi"; twice\n',
    "a.jsonl": "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in TEXTS),
    "a.csv": 'id,text\n1,"hello, wörld"\n2,"猫 said ""hi""; twice"\n',
    "a.tsv": 'id\ttext\n1\thello, wörld\n2\t猫 said "hi"; twice\n',
}


@pytest.fixture(params=[1 << 19, 3], ids=["whole", "in chunks"])
def _any_chunk_size(request, monkeypatch):
    monkeypatch.setattr(decoding, "_CHUNK_BYTES", request.param)


@pytest.mark.usefixtures("_any_chunk_size")
@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize(
    "save",
    [
        str,
        str.rstrip,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n" + text.replace("\n", "\n\n  \n"),
    ],
)
def test_a_bom_line_ends_and_blank_lines_change_nothing(name, save):
    assert documents({name: save(CLEAN[name])}) == TEXTS


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_another_encoding_is_read_once_named_and_refused_until_then(name, encoding):
    saved = {name: CLEAN[name].encode(encoding)}
    assert documents(saved, encoding=encoding) == TEXTS
    with pytest.raises(InvalidInput, match=rf"^{name}, line \d: .*position \d+.*read\.encoding"):
        documents(saved)


@pytest.mark.usefixtures("_any_chunk_size")
@pytest.mark.parametrize("rest", [b"\xe7\x8c", b"\xe7\x8cx\nmore", b"\xff"])
def test_a_bad_byte_is_reported_with_its_position(rest):
    with pytest.raises(InvalidInput, match="line 3: the bytes at position 11 "):
        documents("ab\r\n猫\r猫".encode() + rest)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_utf16_without_a_bom_is_never_taken_for_something_else(encoding):
    with pytest.raises(InvalidInput, match="utf-16-le"):
        documents("plain words".encode("utf-16-le"), encoding=encoding)


@pytest.mark.parametrize("encoding", ["klingon", "base64", "rot13", "idna", "a\0", ""])
def test_only_encodings_of_files_are_accepted(encoding):
    with pytest.raises(ValidationError, match="not a text encoding"):
        ReadSpec(encoding=encoding)


def test_files_come_in_order_and_never_share_a_document():
    assert documents({"b.txt": "one", "empty.csv": "", "a.txt": "two"}) == ["one", "two"]


def test_files_that_give_no_text_are_warned_of():
    monitor, files = Monitor(), {"a.txt": "one", "b.csv": "id,text\n1,\n", "c.txt": " \n"}
    assert documents(files, monitor) == ["one"]
    [warning] = monitor.warnings
    assert warning.startswith("2 of the job's files gave no text; the first is b.csv.")


def test_a_stray_zero_byte_does_not_make_text_binary():
    assert documents({"a.txt": "one\0", "b": "two\0"}) == ["one\0", "two\0"]


def test_only_line_ends_end_a_document():
    assert documents("a\x1eb\x1fc\u2028d\x0ce") == ["a b c\u2028d\x0ce"]


def test_a_file_can_be_one_document():
    files = {"a.txt": "a\r\nb", "b.jsonl": '{"text": "c"}\n{"text": "d"}'}
    assert documents(files, document="file") == ["a\nb", "c\nd\n"]


def test_the_format_can_be_named_and_a_likely_mix_up_is_warned_of():
    assert documents({"a.txt": CLEAN["a.jsonl"]}, format="jsonl") == TEXTS
    documents({"a.txt": CLEAN["a.jsonl"]}, monitor := Monitor())
    assert "read.format" in monitor.warnings[0]


@pytest.mark.parametrize(
    ("line", "field", "texts"),
    [
        ('{"Text": "a"}', "text", ["a"]),
        ('{"Text": "a", "text": "b"}', "text", ["b"]),
        ('{"post": {"body": "a"}}', "post.body", ["a"]),
        ('{"text": ["a", "b"]}', "text", ["a\nb"]),
        ('{"text": 1.50}', "text", ["1.50"]),
        ('{"text": null}\n{"text": NaN}', "text", []),
        ('{"text": "a\\u001eb\tc"}', "text", ["a b\tc"]),
    ],
)
def test_a_json_field_is_found_as_people_write_it(line, field, texts):
    assert documents({"a.jsonl": line}, field=field) == texts


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "not valid JSON"),
        ('[{"text": "a"}]', "not a JSON object"),
        ('{"body": "a"}', r"no key 'text'; it has 'body'.*read\.field"),
        ('{"text": {"en": "a"}}', "neither a string"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_json_line_is_reported_with_its_number_and_cause(line, message):
    with pytest.raises(InvalidInput, match=rf"^a\.jsonl, line 3: .*{message}"):
        documents({"a.jsonl": '{"text": "fine"}\n\n' + line})


@pytest.mark.parametrize(
    "table",
    [
        "id;text\n1;a, b\n2;c",
        "id|text\n1|a, b\n2|c",
        'ID, Text \n1, "a, b"\n2, c',
        "sep=;\nid;text\n1;a, b\n;\n2;c\n;",
        '"Reviews, March 2024",\n\nid,text\n1,"a, b"\n2,c',
        'id,text\n1,"a, b",\n2,c,',
        '"row\nnumber",text\n1,"a, b"\n2,c',
        'Title\nid,text\n1,"a, b"\n2,c\n3,',
        "text\na, b\nc",
        'text\n"a, b"\nc',
    ],
)
def test_a_table_is_read_as_people_save_it(table):
    assert documents({"a.csv": table}) == ["a, b", "c"]


def test_a_delimiter_can_be_named():
    assert documents({"a.csv": "id^text\n1^a, b"}, delimiter="^") == ["a, b"]


@pytest.mark.parametrize(
    "texts",
    [['"Hello" she said', "b"], ['"never closed', "b"]],
)
def test_bare_quotes_in_a_tsv_swallow_nothing(texts):
    table = "id\ttext\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts))
    assert documents({"a.tsv": table}) == texts


def test_quotes_that_may_swallow_rows_are_warned_of_and_can_be_turned_off():
    files = {"a.tsv": 'id\ttext\n1\t"opens\n2\tcloses"'}
    assert documents(files, monitor := Monitor()) == ["opens\n2\tcloses"]
    assert "read.quoted" in monitor.warnings[0]
    assert documents(files, quoted=False) == ['"opens', 'closes"']


@pytest.mark.parametrize(
    ("table", "texts", "warning"),
    [
        ("text\nA fax, text, or mail\nb, c, d", ["A fax, text, or mail", "b, c, d"], "both name"),
        ("Reviews\n\nid,text\n1,a", ["a"], "title above the header: 'Reviews'"),
        ("id,text\n1,a\nid,text\n2,b", ["a", "b"], "line 3: this row repeats the header"),
    ],
)
def test_no_row_is_dropped_in_silence(table, texts, warning):
    monitor = Monitor()
    assert documents({"a.csv": table}, monitor) == texts
    [given] = monitor.warnings
    assert warning in given


@pytest.mark.parametrize(
    "table",
    [
        "1\ta, b\n2\tc",
        '1,"a, b"\n2,c',
        "\n1;a, b\n2;c",
        'N,Text\n1,"a, b"\n2,c',
        '1,"a, b",\n2,c,',
        '1, "a, b"\n2, c\n3, ',
    ],
)
def test_columns_name_those_of_a_table_with_no_header(table):
    assert documents({"a.txt": table}, columns=["n", "text"]) == ["a, b", "c"]


@pytest.mark.parametrize(
    ("table", "message"),
    [("a,b;c", r"',' or by ';'.*read\.delimiter"), ("a,b,c", "names 2 .* has 3")],
)
def test_columns_that_do_not_settle_the_delimiter_are_refused(table, message):
    with pytest.raises(InvalidInput, match=message):
        documents({"a.csv": table}, columns=["n", "text"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,body\n1,a", r"no column named 'text'; line 1 has 'id', 'body'.*read\.field"),
        ("Title\nid;body\n1;a", "line 2 has 'id', 'body'"),
        ("id,kind,body\n1,text,a\n2,image,b", "no column named 'text'"),
        ("kind,body\nimage,a cat\ntext,hello there\nvideo,a dog", "no column named 'text'"),
        (",kind\n0,text\n1,image", "no column named 'text'"),
        ("body\nhello\ntext\nworld", "no column named 'text'"),
        ("kind;body\nx;a fax, text, or mail\ny;b, c, d", "line 1 has 'kind', 'body'"),
        ("one, two, three\t1\nfour\t2", r"line 1 has 'one, two, three', '1'.*read\.columns"),
        ("Reviews, 2024\nid,text\n1,a", "line 1 has 'Reviews', '2024'.*title"),
        ("Text,\nid,text\n1,a", "lines 1 and 2 both name 'text'"),
        ("Text,TEXT\na,b", "line 1: 2 columns are named"),
        ('id,text\n1,"a\nb"\n2,c, d', "line 4: the header has 2 columns.* has 3.*quotes"),
        ("id,text,label\n1,a,x\n2,c, d,", "line 3: the header has 3 columns"),
        ("id,text\n1,a\nbroken line", "line 3: the header has 2 columns.* has 1"),
        ('id,text\n1,a\n2,"b\n3,c', "line 3: a quote .* never closed"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(table, message):
    with pytest.raises(InvalidInput, match=rf"^a\.csv.*{message}"):
        documents({"a.csv": table})


def test_short_rows_are_read_with_a_warning():
    assert documents({"a.csv": "text,label\na,x\nb\nc"}, monitor := Monitor()) == ["a", "b", "c"]
    assert [warning[:13] for warning in monitor.warnings] == ["a.csv, line 3"]


def test_very_long_fields_are_read_whole():
    text = "word " * 600_000 + "end"
    files = {"a.csv": f'id,text\n1,"{text}"', "a.jsonl": json.dumps({"text": text})}
    assert documents(files) == [text, text]
    assert csv.field_size_limit() == 131_072


def test_a_record_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_RECORD_CHARS", 20)
    with pytest.raises(TooLarge, match="line 2"):
        documents({"a.jsonl": '{"text": "a"}\n' + " " * 21})
