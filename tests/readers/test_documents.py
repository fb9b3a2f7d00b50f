import csv
import datetime
import gzip
import io
import json
import random
import tracemalloc

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.readers.uploads import documents, prepared, small_blocks, spelled, uploaded
from wordkiln.errors import InvalidInput
from wordkiln.readers import decoding, grouping
from wordkiln.readers.documents import DocumentReader
from wordkiln.text.streams import DOCUMENT_END, as_block
from wordkiln.training.corpus.reading import BlockReader

FRAME = pd.DataFrame(
    {
        "id": [7, 8, 9],
        "title": ["Cats", None, None],
        "body": ['say "hi",\ntwice', "猫", None],
        "label": ["A b", "a", None],
    }
)
SAVED = {
    "a.csv": FRAME.to_csv(),
    "a.tsv": FRAME.to_csv(sep="\t", index=False),
    "a.jsonl": FRAME.to_json(orient="records", lines=True),
    "a.json": FRAME.to_json(orient="records"),
    "indented.json": FRAME.to_json(orient="records", indent=2),
    "objects.json": "\n".join(json.dumps(each, indent=1) for each in FRAME.to_dict("records")),
    "a.parquet": FRAME.to_parquet(row_group_size=2),
    "part-0": gzip.compress(FRAME.to_parquet()),
}


def read(files, **settings):
    with uploaded(files, read=settings) as (job, context):
        reader = DocumentReader(job, context)
        found = list(reader)
        assert (list(reader), reader.fraction) == (found, 1)
    return found


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return {"a.parquet": buffer.getvalue()}


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_documents(name):
    with small_blocks(10):
        found = read(
            {name: SAVED[name]}, field=["title", "Body"], id_field="id", label_field="label"
        )
    assert [document[:3] for document in found] == [
        ('Cats\nsay "hi",\ntwice', "7", ("A b",)),
        ("猫", "8", ("a",)),
        ("", "9", ()),
    ]


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("setting", ["label_field", "id_field", "pair_field", "group_by"])
def test_a_field_that_the_file_lacks_is_named_with_its_setting(name, setting):
    with pytest.raises(InvalidInput, match=rf"'topic'.*'title'.*read\.{setting}"):
        read({name: SAVED[name]}, field="body", **{setting: "topic"})


@pytest.mark.parametrize(
    ("name", "place"),
    [("a.csv", "line 4"), ("a.jsonl", "line 2"), ("a.json", "record 2"), ("a.parquet", "row 2")],
)
def test_a_missing_id_names_its_file_and_row(name, place):
    with pytest.raises(InvalidInput, match=f"^{name}, {place}: 'title' is empty"):
        read({name: SAVED[name]}, field="body", id_field="title")


def test_documents_are_numbered_across_files_and_blank_lines_are_none():
    found = read({"a.txt": "one\n\n two\n", "b.csv": 'text\n""\n\nthree'})
    assert [(each.id, each.text, each.place) for each in found] == [
        ("0", "one", "a.txt, row 1"),
        ("1", " two", "a.txt, row 3"),
        ("2", "", "b.csv, row 2"),
        ("3", "three", "b.csv, row 4"),
    ]


def test_spaces_that_pad_a_table_with_no_header_are_no_part_of_its_labels():
    found = read(
        {"a.csv": '1,"a, b", x\n2, c, y\n3, d, x'}, columns=["n", "text", "l"], label_field="l"
    )
    assert [(each.text, *each.labels) for each in found] == [("a, b", "x"), ("c", "y"), ("d", "x")]


def test_other_files_are_read_like_the_jobs_own():
    files = {"a.csv": "body\none", "b.csv": "body\ntwo"}
    with uploaded(files, read={"field": "body"}) as (job, context):
        assert [each.text for each in DocumentReader(job, context, ["b.csv"])] == ["two"]


def test_ids_and_labels_are_as_written_and_kept_fields_keep_their_type():
    line = '{"text": "\\ud83d", "id": 123456789012345678901, "l": [1.50, true, "x", "x"], '
    line += '"n": 1.5, "b": true}'
    [one, two] = read(
        {"a.jsonl": line + '\n{"text": "", "id": "007"}'},
        id_field="id",
        label_field="l",
        keep_fields=["n", "b"],
    )
    assert one[:5] == (
        "?",
        "123456789012345678901",
        ("1.50", "true", "x"),
        None,
        {"n": 1.5, "b": True},
    )
    assert two[:5] == ("", "007", (), None, {"n": None, "b": None})


def test_parquets_values_become_those_of_json():
    files = parquet(
        post=[{"items": [1, 2]}],
        id=[3.0],
        at=pa.array([10**18 + 1], pa.timestamp("ns")),
        day=[datetime.date(2024, 3, 1)],
        score=[float("nan")],
        kind=pa.array(["x"]).dictionary_encode(),
    )
    [found] = read(
        files, field="post.items", id_field="id", keep_fields=["at", "day", "score", "kind"]
    )
    assert (found.text, found.id) == ("1\n2", "3")
    assert found.fields == {
        "at": "2001-09-09T01:46:40",
        "day": "2024-03-01",
        "score": None,
        "kind": "x",
    }


@pytest.mark.parametrize("name", ["a.parquet", "a.json", "indented.json"])
@pytest.mark.parametrize("lost", [1, 30])
def test_a_truncated_file_is_refused(name, lost):
    with pytest.raises(InvalidInput, match=f"^{name}"):
        read({name: SAVED[name][:-lost]}, field="body")


@settings(max_examples=40)
@given(st.lists(st.text('a"\\]}[{,猫\n')), st.sampled_from([None, 1]), st.booleans())
def test_any_json_array_comes_back_whole(texts, indent, ascii_only):
    records = [{"n": [-1.5e3, None], "text": text} for text in texts]
    with small_blocks(10):
        found = read({"a.json": json.dumps(records, indent=indent, ensure_ascii=ascii_only)})
    assert [each.text for each in found] == texts


def test_labels_come_from_fasttexts_lines_or_the_folder():
    files = {
        "train.txt": "__label__A __label__b-c one a__label__x\n__label__猫\u3000two\nthree",
        "reviews/pos/1.txt": "four",
    }
    assert [(each.text, each.labels) for each in read(files)] == [
        ("one a__label__x", ("A", "b-c")),
        ("two", ("猫",)),
        ("three", ()),
        ("four", ("pos",)),
    ]
    assert documents("__label__a one", format="fasttext") == ["one"]


@pytest.mark.parametrize(
    ("cell", "separator", "labels"),
    [
        ("a b| c||a b", "|", ("a b", "c")),
        ("a|c", None, ("a|c",)),
        ('["a", "\\u732b"]', None, ("a", "猫")),
        (["it's", "b"], None, ("it's", "b")),
        ([], None, ()),
        ("[0, 5]", None, ("[0, 5]",)),
    ],
)
def test_a_cell_may_hold_several_labels(cell, separator, labels):
    table = pd.DataFrame({"text": ["x"], "tags": [cell]}).to_csv()
    [found] = read({"a.csv": table}, label_field="tags", label_separator=separator)
    assert found.labels == labels


def test_the_folder_that_the_client_uploads_into_is_no_label():
    found = read({"m/a.txt": "one", "m/pos/b.txt": "two"}, id_field="file")
    assert [each[1:3] for each in found] == [("a.txt", ()), ("pos/b.txt", ("pos",))]


def test_a_whole_file_can_be_a_document_that_is_known_by_its_name():
    found = read({"faq/a.md": "One\n\nTwo\n", "faq/b.md": ""}, document="file", id_field="file")
    assert [each[:3] for each in found] == [
        ("One\n\nTwo", "faq/a.md", ("faq",)),
        ("", "faq/b.md", ("faq",)),
    ]


def test_pairs_alternate_in_the_blocks_even_where_one_is_empty():
    files = {"a.csv": "text,answer\nq,\n,a", "b.csv": "text,answer\nr,b"}
    with uploaded(files) as (job, context):
        job = job.model_copy(update={"read": job.read.model_copy(update={"pair_field": "answer"})})
        assert "".join(BlockReader(job, context)).split(DOCUMENT_END) == [
            "q",
            "",
            "",
            "a",
            "r",
            "b",
            "",
        ]


@pytest.mark.parametrize("run_bytes", [1 << 26, 3000], ids=["one run", "many"])
def test_groups_equal_those_of_pandas(run_bytes, monkeypatch):
    monkeypatch.setattr(grouping, "RUN_BYTES", run_bytes)
    draw = random.Random(1).randrange
    frame = pd.DataFrame(
        [(draw(30), draw(2), f"item {draw(50)}", draw(200)) for _ in range(500)],
        columns=["user", "day", "item", "time"],
    )
    expected = [
        "\n".join(rows.sort_values("time", kind="stable")["item"])
        for _, rows in frame.groupby(["user", "day"], sort=False)
    ]
    files = {"a.csv": frame[:250].to_csv(), "b.parquet": frame[250:].to_parquet()}
    how = {"field": "item", "group_by": ["user", "day"], "order_by": "time"}
    with small_blocks(100):
        assert documents(files, **how) == expected
        assert [each.text for each in read(files, **how)] == expected


ITEMS = ["SKU-001", "aB3", "Ab3", "whole milk", "7"]


@pytest.mark.parametrize(
    ("files", "how"),
    [
        ({"a.jsonl": json.dumps({"text": [*ITEMS[:4], 7, None, " "]})}, {}),
        (parquet(text=[ITEMS]), {}),
        (
            {"a.csv": "order,text\n" + "".join(f"1,{item}\n" for item in ITEMS)},
            {"group_by": "order"},
        ),
        (
            {
                "a.jsonl": json.dumps({"text": " ".join(ITEMS[:3])})
                + '\n{"text": ["whole\\nmilk", 7]}'
            },
            {"document": "file"},
        ),
    ],
)
def test_a_lists_items_and_a_groups_rows_are_one_token_each(files, how):
    assert spelled(prepared(files, read=how, text={"tokenizer": "tokens"})) == [ITEMS]
    with uploaded(files, read=how, text={"tokenizer": "tokens"}) as (job, context):
        assert [batch.block() for batch in DocumentReader(job, context).batches()] == [
            as_block([ITEMS])
        ]


def test_a_group_has_its_first_rows_id_and_every_rows_labels():
    table = "user,text,tag\nu2,a,x\nu1,b,\nu2,c,y"
    found = read({"a.csv": table}, group_by="user", id_field="user", label_field="tag")
    assert [each[:3] for each in found] == [("a\nc", "u2", ("x", "y")), ("b", "u1", ())]
    assert read({"a.csv": "user,text"}, group_by="user") == []


@pytest.mark.parametrize(
    "times",
    [
        ["-3", "9.5", "1e2"],
        ["9", "1700000000000000001", "1700000000000000002"],
        ["2024-01-02T09:00:00+08:00", "2024-01-02T02:00:00Z", "2024-01-02 03:00:00 UTC"],
        ["9 Mar 2024 10:00", "14 Mar 2024 18:05:00 +0100", "1 Apr 2024 09:00"],
        ["2024/9/30 9:05", "2024/9/30 10:00", "2024/10/1"],
    ],
)
def test_numbers_and_times_are_ordered_by_value(times):
    table = "user,text,at\nu,c,{2}\nu,a,{0}\nu,b,{1}".format(*times)
    assert documents({"a.csv": table}, group_by="user", order_by="at") == ["a\nb\nc"]


@pytest.mark.parametrize(
    "times", [("1", ""), ("1", "nan"), ("1", "2024-01-02"), ("2024-01-02", "01/02/2024")]
)
def test_an_order_that_is_in_doubt_is_refused(times):
    table = "user,text,at\nu,a,{}\nu,b,{}".format(*times)
    with pytest.raises(InvalidInput, match=r"^a\.csv, line 3: .*read\.order_by"):
        documents({"a.csv": table}, group_by="user", order_by="at")


@pytest.mark.parametrize("form", ["json", "csv", "grouped"])
def test_memory_does_not_grow_with_the_size_of_the_file(form, monkeypatch):
    monkeypatch.setattr(grouping, "RUN_BYTES", 1 << 19)
    monkeypatch.setattr(grouping, "_BATCH_BYTES", 1 << 15)
    monkeypatch.setattr(decoding, "_CHUNK_BYTES", 1 << 15)
    frame = pd.DataFrame({"user": [at % 500 for at in range(1000)], "text": "word " * 2000})
    files = (
        {"a.json": frame.to_json(orient="records")} if form == "json" else {"a.csv": frame.to_csv()}
    )
    with uploaded(files, read={"group_by": "user"} if form == "grouped" else {}) as (job, context):
        tracemalloc.start()
        words = sum(each.text.count("word") for each in DocumentReader(job, context))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert words == 2_000_000
    assert peak < 3_000_000


CELLS = st.lists(st.sampled_from([*'a ,;|\t"\n猫#', "text", "id"]), max_size=6).map("".join)


@settings(max_examples=150)
@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([["text"], ["id", "text"], ["text", "a b"], ["", "x,y;z", "text"]]),
    st.booleans(),
)
def test_any_table_that_csv_writer_writes_comes_back_whole(rows, delimiter, quoting, names, header):
    rows = [row[: len(names)] for row in rows if "".join(row[: len(names)]).strip()]
    # With no header, a first row of the columns' names is one, and spaces all down are padding.
    assume(header or not rows or [cell.strip() for cell in rows[0]] != names)
    assume(header or len(rows) < 3 or not all(row[-1].startswith(" ") for row in rows))
    writer = csv.writer(table := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows([names] * header + rows)
    kept = [name or "unnamed" for name in names] if not header else [*filter(None, names)]
    how = {} if header else {"columns": kept, "delimiter": delimiter}
    found = read({"a.csv": table.getvalue()}, keep_fields=kept, **how)
    assert [[*each.fields.values()] for each in found] == [row[-len(kept) :] for row in rows]
