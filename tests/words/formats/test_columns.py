import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.readers.test_unpack import zipped
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.storage.vector_formats import column_format
from wordkiln.words.formats.archives import write_npz, write_projector
from wordkiln.words.formats.columns import read_columns
from wordkiln.words.formats.vector_file import VectorFile
from wordkiln.words.spec.importing import ImportParams

WORDS = ["猫", "ice tea", "#", *(f"w{at}" for at in range(300))]
VECTORS = np.random.default_rng(1).standard_normal((len(WORDS), 3), np.float32)
COUNTS = np.arange(len(WORDS), 0, -1)


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def parquet(**columns):
    return pd.DataFrame(columns).to_parquet()


FILES = {
    "our npz": b"".join(write_npz(VectorFile(WORDS, VECTORS, COUNTS))),
    "numpy's npz": npz(words=WORDS, vectors=VECTORS.astype(">f8"), counts=COUNTS),
    "projector": b"".join(write_projector(VectorFile(WORDS, VECTORS))),
    "parquet": parquet(word=WORDS, vector=list(VECTORS), count=COUNTS),
}


@pytest.fixture
def read(tmp_path):
    def read(content, max_bytes=1 << 30, **params):
        (path := tmp_path / "file").write_bytes(content)
        return read_columns(path, column_format(path), ImportParams(**params), max_bytes)

    return read


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("params", "rows"),
    [({}, slice(None)), ({"limit": 2}, [0, 1]), ({"words": ["w299", "猫"]}, [0, 302])],
)
def test_words_vectors_and_counts_come_back(read, name, params, rows):
    file = read(FILES[name], **params)
    assert file.words == np.array(WORDS)[rows].tolist()
    assert np.array_equal(file.vectors, VECTORS[rows])
    assert file.counts is None if name == "projector" else np.array_equal(file.counts, COUNTS[rows])


@pytest.mark.parametrize("name", FILES)
def test_the_width_and_the_unpacked_size_are_checked(read, name):
    with pytest.raises(InvalidInput, match=r"params\.dim is 4"):
        read(FILES[name], dim=4)
    with pytest.raises(TooLarge, match="1,000 bytes"):
        read(FILES[name], max_bytes=1000)


def claiming(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(vectors := io.BytesIO(), header)
    with zipfile.ZipFile(io.BytesIO(FILES["our npz"])) as archive:
        return zipped({"words.npy": archive.read("words.npy"), "vectors.npy": vectors.getvalue()})


BAD = {
    "not objects": npz(words=np.array(["a"], object), vectors=[[1.0]]),
    "needs the arrays": npz(arr_0=[[1.0]]),
    "differ in number": npz(words=["a", "b"], vectors=[[1.0]]),
    "row 2 has nan": npz(words=["a", "b"], vectors=[[1.0], [np.nan]]),
    "below zero": npz(words=["a"], vectors=[[1.0]], counts=[-1]),
    "not a sound npz": claiming((10**12, 100)),
    "of shape": claiming((1, 10**12)),
    "more words": zipped({"metadata.tsv": "a\nb\n", "vectors.tsv": "1\t2\n"}),
    "not a sound projector": zipped({"metadata.tsv": "a\nb\n", "vectors.tsv": "1\t2\n3\n"}),
    "differ in length": parquet(word=["a", "b"], vector=[[1.0], [1.0, 2.0, 3.0]]),
    "needs the columns": parquet(text=["a"]),
    "not a sound parquet": FILES["parquet"][:-9],
}


@pytest.mark.parametrize("cause", BAD)
def test_a_file_that_is_wrong_says_how(read, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(BAD[cause])
