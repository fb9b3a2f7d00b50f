"""What goes into an index, and what comes back with its hits."""

import pickle
import tracemalloc
from datetime import date
from itertools import repeat

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordkiln
from tests.search.samples import ids, words_index
from wordkiln.errors import InvalidInput, NotFound, TooLarge, TrainingWarning
from wordkiln.search.writing.passages import split_passages

FILLER = "Rivers run down to the sea, and ships sail on them. " * 60


def test_english_is_stemmed_and_chinese_is_segmented_with_nothing_set():
    texts = ["Resetting the PIN of your cards", "我的银行卡丢了，怎么挂失？", "Opening hours"]
    model = wordkiln.train(texts, "index")
    assert model.search("how do I reset a card")[0][:5:2] == ("0", texts[0], ["resetting", "cards"])
    assert model.search("挂失银行卡")[0][:5:2] == ("1", texts[1], ["银行卡", "挂失"])
    assert [*map(ids, model.search_batch(["the of", "zebra"]))] == [["0"], []]


@pytest.mark.parametrize("mode", ["bm25", "dense", "hybrid"])
def test_a_long_document_is_one_hit_that_shows_its_best_passage(mode):
    long = f"{FILLER}\n\n{'A walrus sleeps on the ice. ' * 20}\n\n{FILLER}"
    model = wordkiln.train([long, "A cat sleeps.", FILLER], "index")
    hits = model.search("walrus on ice", mode=mode)
    assert (hits[0].id, hits[0].matched) == ("0", ["walrus", "ice"])
    assert "walrus" in hits[0].text
    assert len(hits[0].text) <= 1600
    assert len(set(ids(hits))) == len(hits)
    assert model.documents(["0"]).data[0].text == long


@given(st.lists(st.sampled_from(["word ", "end. ", "\n\n", "汉字，", "x" * 900]), max_size=900))
def test_passages_lose_nothing_and_split_no_word(parts):
    text = "".join(parts) + "y"
    passages = split_passages(text, len(text.encode()), None)
    assert "".join(passages) == text
    assert all(passage[-1] in " \n，" for passage in passages[:-1])


def test_no_passage_boundary_falls_inside_a_user_word():
    model = words_index(["new york " * 1000], text={"user_words": ["new york"]})
    assert model.info()["metrics"]["passages"] > 5
    assert [(word.word, word.count) for word in model.vocabulary().data] == [("new york", 1000)]


def test_documents_come_back_by_id_and_by_page_even_after_pickling(index, records):
    def as_record(document):
        return {"id": document.id, "text": document.text, **document.fields}

    again = pickle.loads(pickle.dumps(index))
    assert (len(again), again.kind) == (4500, "index")
    assert [*map(as_record, again.documents(["d50", "d1"]).data)] == [records[50], records[1]]
    assert [*map(as_record, again.documents(offset=4498).data)] == records[4498:]
    assert again.documents([]) == (4500, [])
    with pytest.raises(NotFound, match=r"'1'.*look like 'd0'"):
        again.documents(["1"])


def test_without_stored_text_a_hit_keeps_its_id_and_words():
    model = words_index(["red hats", "blue coats"], params={"store_text": False})
    assert model.search("hat")[0][:5:2] == ("0", None, ["hats"])
    assert ids(model.search({"id": 0})) == []
    assert not [name for name in model._version.arrays if name.startswith("text_f")]


ROWS = [
    {"n": 2, "on": True, "day": "2024-03-01", "tags": ["a", "b"]},
    {"n": "10", "on": "FALSE", "day": "2023-12-31", "tags": []},
    {"n": -1.5, "on": None, "day": "", "tags": ["b"]},
    {"n": 2**60 + 1, "tags": ["é" * 200 + "1", {"odd": 1}]},
    {"n": "007", "tags": ["é" * 200 + "2", "a\x1fb"]},
]


@pytest.fixture(scope="module")
def fielded():
    rows = [row | {"text": "hat"} for row in ROWS]
    return words_index(rows, read={"keep_fields": ["n", "on", "day", "tags"]})


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"n": 2.0}, "0"),
        ({"n": ["2", 10]}, "01"),
        ({"n": "7"}, ""),
        ({"n": 7}, "4"),
        ({"n": 2**60}, ""),
        ({"n": {"gt": 2**60}}, "3"),
        ({"n": {"gt": 2, "lte": 10}}, "14"),
        ({"n": {"gte": -1.5, "lt": 7}}, "02"),
        ({"n": {"gt": 9, "lt": 3}}, ""),
        ({"on": False}, "1"),
        ({"on": None}, "234"),
        ({"day": {"lt": date(2024, 1, 1)}}, "1"),
        ({"tags": "b", "n": {"gt": 0}}, "0"),
        ({"tags": {"é" * 200 + "2"}}, "4"),
        ({"tags": "a\x1fb"}, "4"),
        ({"tags": []}, ""),
        ({}, "01234"),
    ],
)
def test_filters_match_values_lists_and_ranges(fielded, conditions, expected):
    assert "".join(ids(fielded.search("hat", filter=conditions))) == expected


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"filter": {"size": 1}}, InvalidInput, "'size' was not kept.*'n', 'on', 'day', 'tags'"),
        ({"filter": {"n": {"above": 1}}}, InvalidInput, "above"),
        ({"filter": {"n": {}}}, InvalidInput, "needs gte"),
        ({"filter": {"n": float("nan")}}, InvalidInput, "filter.n"),
        ({"filter": {"n": list(range(1001))}}, InvalidInput, "1000"),
        ({"mode": "dense"}, InvalidInput, "needs vectors"),
        ({"query": [1.0]}, InvalidInput, "needs vectors"),
        ({"query": ["hat", "coat"]}, InvalidInput, "search_batch"),
        ({"query": {"id": "9"}}, NotFound, "No document has the id '9'"),
        ({"query": "a" * 20_001}, TooLarge, "20,000"),
        ({"k": 0}, InvalidInput, "k"),
    ],
)
def test_a_wrong_search_is_told_why(fielded, arguments, error, cause):
    with pytest.raises(error, match=cause):
        fielded.search(**{"query": "hat"} | arguments)


def test_a_vector_must_fit_the_index(index):
    with pytest.raises(InvalidInput, match=r"has 2 numbers.*have 24"):
        index.search([1, 2])
    assert index.search([0] * 24) == []
    assert ids(index.search([1e300] * 24)) == ids(index.search([1] * 24))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("c,hat\nb,coat", r"two.csv, row 3: the id 'b' is repeated"),
        ("c,hat\nd,cap\nc,coat", r"two.csv, row 4: .* in row 2"),
        ("c,hat\n,coat", r"two.csv, line 3: 'id' is empty"),
        ("c" * 1001 + ",hat", r"two.csv, row 2: the id is .* more than 1,000"),
    ],
)
def test_a_repeated_or_missing_id_names_its_file_and_row(tmp_path, second, cause):
    (tmp_path / "one.csv").write_text("id,text\na,red\nb,blue\n")
    (tmp_path / "two.csv").write_text(f"id,text\n{second}\n")
    with pytest.raises(InvalidInput, match=cause):
        words_index(None, files=tmp_path, read={"id_field": "id"})


def test_an_id_cannot_hold_a_mark_that_parts_ids():
    for mark in "\x1e\x1f":
        with pytest.raises(InvalidInput, match=r"row 2: the id .* a control character"):
            words_index(["hat", "coat"], ids=["a", f"b{mark}c"])


def test_empty_documents_are_kept_and_counted():
    with pytest.warns(TrainingWarning, match=r"2 of the documents are empty.*row 2"):
        model = wordkiln.train(["red hat", "", "...", "blue hat"], "index")
    assert (len(model), model.documents(["1"]).data[0].text) == (4, "")
    assert sorted(ids(model.search("hat"))) == ["0", "3"]
    assert (model.search({"id": "1"}), model.duplicates().total) == ([], 0)
    with pytest.raises(InvalidInput, match="No words were found"):
        wordkiln.train(["", "?"], "index")


def test_parquet_has_each_documents_id_text_fields_and_vector(index, records, tmp_path):
    table = pyarrow.parquet.read_table(index.export(tmp_path, "parquet", limit=60)).to_pylist()
    assert [(row["id"], row["text"]) for row in table] == [
        (record["id"], record["text"]) for record in records[:60]
    ]
    assert table[1]["fields"] == '{"shelf":1,"tags":["odd"]}'
    assert table[1]["vector"] == pytest.approx(
        index.embed([table[1]["text"]], normalize=True)[0], abs=1e-6
    )
    like = index.search({"id": "d50"}, mode="dense")
    assert (
        ids(index.search(table[50]["vector"], 11, filter={"shelf": {"lt": 50}}))[:1]
        == [hit.id for hit in like if hit.fields["shelf"] < 50][:1]
    )
    assert index.export(tmp_path, "pgvector", limit=3).read_text().count("\nd") == 3


def test_a_builds_memory_does_not_follow_the_text():
    def peak(documents):
        tracemalloc.start()
        try:
            words_index(repeat("ab cd " * 500, documents), params={"threads": 1})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(6000) < peak(2000) + 4e6  # 12 MB more text, and 16 MB more tokens


def test_words_past_two_bytes_and_text_across_frames_come_back_whole(tmp_path):
    texts = [" ".join(f"é{row}x{at}" for at in range(100)) for row in range(700)]
    index = wordkiln.load(words_index(texts, text={"tokenizer": "whitespace"}).save(tmp_path / "a"))
    assert [document.text for document in index.documents(limit=700).data] == texts
    updated = words_index(["new"], base=index, params={"remove": ["0"]})
    for model in (index, updated):
        assert model.search('"é699x98 é699x99"')[0][:5:2] == (
            "699",
            texts[699],
            ["é699x98", "é699x99"],
        )
