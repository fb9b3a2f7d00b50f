"""The exports for search engines, databases and data frames, read back by those tools."""

import io
import subprocess

import numpy as np
import polars
import psycopg
import pyarrow.parquet
import pytest
from gensim.models import KeyedVectors

import wordkiln
from tests.harness.postgres import running_postgres
from tests.harness.programs import PGVECTOR, program
from wordkiln.errors import InvalidInput
from wordkiln.vectors.export.parquet import write_parquet
from wordkiln.vectors.export.pgvector import table_name, write_pgvector
from wordkiln.vectors.export.table import Column, VectorTable

AWKWARD = ["\\.", "\\N", "\\! true", "'); DROP TABLE t; --", "a\tb\nc\r", '"', ":x", "猫", "\x1a"]
WORDS = [*AWKWARD, *(f"w{n}" for n in range(700))]
FIELDS = [{"a": "x\\u0000\n", "b": [1, None]}, None, {"c": "\0"}]
DOCUMENTS = [
    Column("id", "text", ["1", "2", "3"].__getitem__),
    Column("text", "text", ["\n\\.\n", None, "a\0b"].__getitem__),
    Column("fields", "json", FIELDS.__getitem__),
]


@pytest.fixture(scope="module", params=["float32", "int8"])
def items(request):
    baskets = [WORDS[start::50] for start in range(50)]
    params = {"dim": 6, "min_count": 1, "epochs": 1, "sample": 0}
    text = {"tokenizer": "tokens"}
    return wordkiln.train(baskets, text=text, params=params, storage=request.param)


@pytest.fixture(scope="module")
def pgvector():
    with running_postgres(PGVECTOR) as server:
        yield server


def psql(url, script):
    command = [program("psql", PGVECTOR), "--no-psqlrc", url]
    return subprocess.run(command, input=script, capture_output=True)


def select(url, query, *values):
    with psycopg.connect(url) as connection:
        return connection.execute(query, values or None).fetchall()


def imported(tmp_path, vectors):
    lines = (" ".join([word, *map(str, vector)]) for word, vector in vectors.items())
    (tmp_path / "vectors.txt").write_text("\n".join(lines), "utf-8")
    return wordkiln.load(tmp_path / "vectors.txt", params={"format": "glove"})


def test_postgresql_gets_every_word_and_finds_the_same_neighbours(items, pgvector, tmp_path):
    url, script = pgvector.new_database(), items.export(tmp_path, "pgvector", table="Order")
    assert psql(url, script.read_bytes()).returncode == 0
    rows = select(url, 'SELECT word, count, embedding::real[] FROM "Order"')
    words, counts, vectors = zip(*rows, strict=True)
    assert (sorted(words), set(counts)) == (sorted(items), {1})
    assert len(words) == len(WORDS)
    np.testing.assert_array_equal(np.float32(vectors), items.vectors(words))
    query = 'SELECT word FROM "Order" ORDER BY embedding <=> %s::real[]::vector LIMIT 5 OFFSET 1'
    nearest = select(url, query, items["w1"].tolist())
    assert [word for (word,) in nearest] == [near.word for near in items.neighbors("w1", 5)]


def test_a_script_that_fails_or_is_cut_off_changes_nothing(items, pgvector, tmp_path):
    url = pgvector.new_database()
    script = items.export(tmp_path, "pgvector", table="t").read_bytes()
    psql(url, script[: script.index(b"\nw5")])
    assert select(url, "SELECT to_regclass('t')") == [(None,)]
    psql(url, b"CREATE TABLE t AS SELECT 'mine'")
    again = psql(url, script)
    assert (again.returncode, again.stderr.count(b"\n")) == (3, 1)
    assert select(url, "SELECT * FROM t") == [("mine",)]


def test_documents_keep_their_fields_and_nulls(pgvector, tmp_path):
    table, url = VectorTable(3, DOCUMENTS, None), pgvector.new_database()
    assert psql(url, b"".join(write_pgvector(table, 'a"b'))).returncode == 0
    expected = [("1", "\n\\.\n", FIELDS[0]), ("2", None, None), ("3", "a\ufffdb", {"c": "\ufffd"})]
    assert select(url, 'SELECT * FROM "a""b" ORDER BY id') == expected
    frame = polars.read_parquet(b"".join(write_parquet(table)))
    assert frame.rows()[1:] == [("2", None, None), ("3", "a\0b", '{"c":"\\u0000"}')]


def test_a_table_is_named_after_its_version():
    names = ["wiki-zh@3", "/a/2024.Model", "模型"]
    assert list(map(table_name, names)) == ["wiki_zh_3", "_2024_model", "model"]


def test_polars_reads_the_parquet_file(items, tmp_path):
    frame = polars.read_parquet(items.export(tmp_path, "parquet", limit=100))
    assert frame.schema["vector"] == polars.Array(polars.Float32, 6)
    assert (frame["word"].to_list(), frame["count"].sum()) == (list(items)[:100], 100)
    np.testing.assert_array_equal(frame["vector"].to_numpy(), items.vectors(list(items)[:100]))


def test_wide_vectors_make_shorter_row_groups():
    rows = np.zeros((1500, 4096), np.float32)
    table = VectorTable(len(rows), [Column("id", "integer", lambda at: range(1500)[at])], rows)
    file = pyarrow.parquet.ParquetFile(io.BytesIO(b"".join(write_parquet(table))))
    assert (file.metadata.num_rows, file.num_row_groups) == (1500, 3)


def test_synonyms_are_gensims_neighbours_above_the_threshold(tmp_path):
    keyed = KeyedVectors(8)
    keyed.add_vectors(WORDS[-200:], np.random.default_rng(0).normal(size=(200, 8)))
    model = imported(tmp_path, dict(zip(keyed.index_to_key, keyed.vectors, strict=True)))
    path = model.export(tmp_path, "synonyms", limit=150, threshold=0.75, count=2)
    expected = []
    for word in keyed.index_to_key[:150]:
        scored = keyed.most_similar(word, topn=2, restrict_vocab=150)
        if near := [other for other, score in scored if score >= 0.75]:
            expected.append(f"{word} => {', '.join([word, *near])}")
    assert 50 < len(expected) < 150
    assert path.read_text().splitlines()[1:] == expected


def test_synonyms_escape_their_syntax_and_leave_out_bare_symbols(tmp_path):
    vectors = {"#x": [1, 0], ",": [1, 0], "1,000m": [1, 0.1], "x=>b": [0, 1], "c\\d": [0.1, 1]}
    lines = imported(tmp_path, vectors).export(tmp_path, "synonyms").read_text().splitlines()
    assert lines[1:] == [
        r"\#x => \#x, 1\,000m",
        r"1\,000m => 1\,000m, \#x",
        r"x\=>b => x\=>b, c\\d",
        r"c\\d => c\\d, x\=>b",
    ]


def test_synonyms_leave_out_the_keys_that_lucenes_analyzers_eliminate(tmp_path):
    kept = ["half", "½cup", "año", "a380", "银行", "theory", "x" * 255]
    symbols = ["½", "²", "①", "2008", "😡", "〆", "\uff9e", "\u1c90", "\U00017000"]
    others = ["the", "It's", "#a", "state-of-art", "a股", "x" * 256, "x\x01y"]
    model = imported(tmp_path, {key: [1, 0] for key in symbols + kept + others})
    rules = model.export(tmp_path, "synonyms", count=30).read_text().splitlines()[1:]
    assert [rule.split(" => ")[0] for rule in rules] == kept
    assert all(set(rule.split(" => ")[1].split(", ")) == set(kept) for rule in rules)


def test_a_learned_phrase_is_a_synonym_as_its_words(tmp_path):
    texts = [f"in{n} new york to{n} snake_case{n % 2}" for n in range(50)]
    params = {"dim": 4, "sample": 0}
    model = wordkiln.train(texts, text={"phrases": {}}, params=params)
    content = model.export(tmp_path, "synonyms", threshold=-1).read_text()
    assert "\nnew york => new york, snake_case" in content


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("npz", {"threshold": 0.5}, "threshold is for the format synonyms"),
        ("synonyms", {"count": 0}, "count"),
        ("pgvector", {"table": "t; DROP TABLE u"}, "table"),
    ],
)
def test_a_wrong_option_is_refused(items, tmp_path, format, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        items.export(tmp_path, format, **options)


def test_a_server_gives_the_same_files(items, service, tmp_path):
    formats = {
        "synonyms": {"threshold": 0.9, "count": 2},
        "pgvector": {"table": "t"},
        "parquet": {},
    }
    with wordkiln.Client(service.url, service.settings.ensure_admin_key()) as client:
        client.push("exported", items)
        for format, options in formats.items():
            here = items.export(tmp_path / "here", format, **options)
            there = client.model("exported").export(tmp_path / "there", format, **options)
            assert there.read_bytes() == here.read_bytes()
