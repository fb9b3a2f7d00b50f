from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.words.formats import matrix

CLEAN = b"cat 1 2\ndog -0.5 3e-2\n"


def as_dict(file):
    return dict(zip(file.words, file.vectors.tolist(), strict=True))


@pytest.mark.parametrize("format", ["auto", "word2vec-text", "glove", "fasttext"])
@pytest.mark.parametrize("content", [b"cat 1 2", b"1 2\ncat 1 2"])
def test_the_header_is_optional(read, content, format):
    assert as_dict(read(content, format=format)) == {"cat": [1, 2]}


@pytest.mark.parametrize("key", ["a\u00a0b", "山\u3000水", "\u0085", ". . .", "7", "a\x0cb", "nan"])
@pytest.mark.parametrize("header", ["", "2 2\n"])
def test_keys_are_kept_whole(read, key, header):
    file = read(f"{header}{key} 1 2\nlast 3 4\n".encode())
    assert (as_dict(file), file.warnings) == ({key: [1, 2], "last": [3, 4]}, [])


def test_a_key_that_ends_in_a_number_is_kept_with_a_warning(read):
    file = read(b"windows 7 5 6\n" + CLEAN)
    assert as_dict(file)["windows 7"] == [5, 6]
    assert "'windows 7' on line 1" in file.warnings[0]


@pytest.mark.parametrize("header", [b"", b"2 2\n"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b" \n"),
        lambda text: b"\n" + text.replace(b"\n", b"\n \r\n\n"),
        lambda text: text.replace(b" ", b"\t"),
        lambda text: text.replace(b" ", b"   "),
        lambda text: text.rstrip(),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(read, header, save):
    file = read(save(header + CLEAN))
    assert (as_dict(file), file.warnings) == (as_dict(read(CLEAN)), [])


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-be"])
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    content = "2 2\n米饭 1 2\n清华 3 4\n".encode(encoding)
    assert read(content, encoding).words == ["米饭", "清华"]
    with pytest.raises(InvalidInput, match=r"read\.encoding"):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"3 2\n" + CLEAN, "line 1 promises 3 vectors, but the file ends after 2, on line 3"),
        (b"1 2\n" + CLEAN, "line 1 promises 1 vectors, but there are 2 by line 3"),
        (b"9" * 25 + b" 2\n" + CLEAN, "ends after 2"),
        (CLEAN + b"\r\nfish 1\n", "line 4 has 1 number.s. after its key, where 2 are"),
        (CLEAN + b"1 2\n", "line 3 has 1 number"),
        (b"2 3\n" + CLEAN, "line 2 has 2 number.s. after its key, where 3 are"),
        (b"2 1\n" + CLEAN, "line 2 has 2 number.s. after its key, where 1 are"),
        (CLEAN + b"fish 1 2 bird 3 4\n", "line 3 has 4 number"),
        (CLEAN + b"fish 1 nan\n", "line 3 has nan as number 2 of 2"),
        (CLEAN + b"fish -Infinity 1\n", "line 3 has -inf as number 1 of 2"),
        (CLEAN + b"fish 1 1e39\n", "line 3 has inf"),
        (CLEAN + b"fish 1 1e30\n", "line 3 has 1e.30"),
        (CLEAN + b"fish 1 0,5\n", "line 3 has '0,5' where number 2 of 2 belongs"),
        (CLEAN + b"fish 1 1_0\n", "line 3 has '1_0'"),
        (b"600000 600000\ncat 1 2\n", "line 2 has 2 number.s. after its key, where 600000 are"),
        (b"600000 600000\n", "600000 numbers each, and from 1 to 4096"),
        (b"1 0\ncat\n", "0 numbers each"),
        (b"0 2\n", "no vectors"),
        (b"\n\n", "empty"),
        (b"cat,1,2\ndog,3,4\n", "spaces between the fields"),
        (b"0.1\t0.2\n-0.3\t0.4\n0.5\t0.6\n", "not a key and then numbers"),
        (b"\x80\x04\x95", "save_word2vec_format"),
        pytest.param(CLEAN + b"x" * 70_000 + b" 1 2", "line 3 has a key of 70,000", id="long key"),
        pytest.param(CLEAN + b"x" * 3_000_000, "line 3 is over 1 MB", id="long line"),
    ],
)
def test_a_faulty_file_is_refused_with_the_line_and_the_figures(read, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


def test_the_first_of_repeated_keys_wins(read):
    file = read(b"a 1 0\na 0 1\nb 1 1\n")
    assert as_dict(file) == {"a": [1, 0], "b": [1, 1]}
    assert file.warnings == [
        "1 key(s) came again, and the first vector of each was kept; the first is 'a'."
    ]


def test_a_row_with_no_key_is_skipped_with_a_warning(read):
    file = read(b"3 2\n" + CLEAN + b"  5 6\n")
    assert file.words == ["cat", "dog"]
    assert "had no key" in file.warnings[0]


def test_glove_of_one_dimension_may_start_like_a_header(read):
    assert as_dict(read(b"7 2\ncat 3\n", format="glove")) == {"7": [2], "cat": [3]}


def test_limit_counts_words_and_reads_no_further(read):
    assert read(b"99 2\na 1 0\na 0 1\nb 1 1\nc nan 1\nd\n", limit=2).words == ["a", "b"]
    assert read(CLEAN, limit=5).words == ["cat", "dog"]


def test_words_keeps_a_list_in_the_files_order(read):
    file = read(CLEAN + b"eel 5 6\n", words=["eel", "Dog", "cat"])
    assert list(as_dict(file).items()) == [("cat", [1, 2]), ("eel", [5, 6])]
    assert file.warnings == ["1 word(s) of params.words are not in the file; the first is 'Dog'."]
    with pytest.raises(InvalidInput, match=r"none of params\.words"):
        read(CLEAN, words=["eel"])


@pytest.mark.parametrize("header", [b"", b"2 2\n"])
@pytest.mark.parametrize("dim", [1, 3])
def test_dim_checks_the_width(read, header, dim):
    assert read(header + CLEAN, dim=2).dim == 2
    with pytest.raises(InvalidInput, match=f"2 numbers each, but params.dim is {dim}"):
        read(header + CLEAN, dim=dim)


def test_lines_are_counted_across_blocks(read):
    rows = b"".join(b"w%d %d 0.5\r\n\r\n" % (n, n) for n in range(150_000))
    assert read(rows).vectors[:, 0].tolist() == list(range(150_000))
    with pytest.raises(InvalidInput, match="line 300001 has 1"):
        read(rows + b"short 1")


def test_running_out_of_memory_names_the_remedy(read, monkeypatch):
    monkeypatch.setattr(matrix, "_SPARE_BYTES", 8)
    monkeypatch.setattr(matrix, "available_memory", lambda: 0)
    with pytest.raises(TooLarge, match=r"params\.limit"):
        read(CLEAN)


@given(
    st.floats(-1e14, 1e14),
    st.sampled_from(["{!r}", "{:.6f}", "{:+.3E}", "{:.18e}", "{:.40f}", "{:#.0f}", "{:030.8f}"]),
)
def test_a_number_in_any_notation_reads_as_python_reads_it(read, value, notation):
    text = notation.format(value)
    assert read(f"w {text} .5".encode()).vectors.tolist() == [[np.float32(float(text)), 0.5]]


@pytest.mark.parametrize("name", ["test_glove.txt", "lee_fasttext.vec", "word2vec_pre_kv_c"])
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # gensim leaves a GloVe file open.
def test_files_of_the_original_tools_read_as_in_gensim(read, name):
    theirs = KeyedVectors.load_word2vec_format(datapath(name), no_header="glove" in name)
    file = read(Path(datapath(name)).read_bytes())
    assert file.words == theirs.index_to_key
    np.testing.assert_array_equal(file.vectors, theirs.vectors)
