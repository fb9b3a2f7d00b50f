from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from wordkiln.errors import InvalidInput

ROWS = {b"cat": [1, 2], "猫".encode(): [0.25, -3]}


def binary(rows, closing=b"", header=None):
    body = [key + b" " + np.array(row, "<f4").tobytes() + closing for key, row in rows.items()]
    return (header or b"%d 2\n" % len(rows)) + b"".join(body)


@pytest.mark.parametrize("format", ["auto", "word2vec-binary"])
@pytest.mark.parametrize("closing", [b"", b"\n"])
def test_rows_load_with_and_without_a_closing_newline(read, closing, format):
    file = read(binary(ROWS, closing), format=format)
    assert (file.words, file.vectors.tolist()) == (["cat", "猫"], [[1, 2], [0.25, -3]])


def test_numbers_whose_bytes_are_spaces_and_newlines_are_numbers(read):
    awkward = np.frombuffer(b"\n \n? \r\n?", "<f4")
    file = read(binary({b"a": awkward, b"b": [1, 2]}))
    assert file.vectors.tolist() == [awkward.tolist(), [1, 2]]


def test_keys_truncated_inside_a_character_load_and_are_counted(read):
    file = read(binary({"山水".encode()[:-1]: [1, 2], b"caf\xc3": [3, 4], b"tea": [5, 6]}))
    assert file.words == ["山\ufffd", "caf\ufffd", "tea"]
    assert file.warnings[0].startswith("2 key(s) were cut in the middle of a character")


def test_a_rare_corrupt_key_loads_with_a_warning(read):
    file = read(binary({b"w%d" % n: [1, 2] for n in range(200)} | {b"\xffx": [3, 4]}))
    assert file.words[-1] == "\ufffdx"
    assert "in row 201" in file.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (binary(ROWS, header=b"3 2\n"), "promises 3 vectors, but only 2 whole"),
        (binary(ROWS)[:-1], "promises 2 vectors, but only 1 whole"),
        (binary(ROWS, header=b"1 2\n"), "promises 1 vectors, but more follows"),
        (binary(ROWS, header=b"600000 600000\n"), "600000 numbers each"),
        (binary(ROWS, header=b"600000000000 4096\n"), "only 0 whole"),
        (binary(ROWS | {b"x": [1, np.nan]}), "row 3 has nan as number 2 of 2"),
    ],
)
def test_a_faulty_file_is_refused_with_the_figures(read, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


def test_text_is_not_taken_for_binary_when_the_format_is_mistaken(read):
    with pytest.raises(InvalidInput, match=r"params\.format"):
        read(b"2 2\ncat 0.1 0.2\ndog 0.3 0.4\n", format="word2vec-binary")


def test_limit_words_and_dim_apply(read):
    assert read(binary(ROWS)[:-1], limit=1).words == ["cat"]
    assert read(binary(ROWS), words=["猫"]).vectors.tolist() == [[0.25, -3]]
    with pytest.raises(InvalidInput, match=r"params\.dim is 3"):
        read(binary(ROWS), dim=3)


@pytest.mark.parametrize("name", ["euclidean_vectors.bin", "poincare_vectors.bin"])
def test_gensims_sample_files_read_as_in_gensim(read, name):
    theirs = KeyedVectors.load_word2vec_format(datapath(name), binary=True)
    file = read(Path(datapath(name)).read_bytes())
    assert file.words == theirs.index_to_key
    np.testing.assert_array_equal(file.vectors, theirs.vectors)


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize("dim", [1, 3, 300])
def test_what_gensim_saves_is_recognised_and_read(read, tmp_path, is_binary, dim):
    theirs = KeyedVectors(dim)
    words = [f"词{n}" for n in range(1100)]
    theirs.add_vectors(words, np.random.default_rng(dim).normal(size=(len(words), dim)))
    theirs.save_word2vec_format(str(tmp_path / "saved"), binary=is_binary)
    file = read((tmp_path / "saved").read_bytes())
    assert file.words == words
    np.testing.assert_array_equal(file.vectors, theirs.vectors)
