"""A file of word vectors is not text to train on."""

import gzip
from pathlib import Path

import pytest
from gensim.test.utils import datapath

import wordkiln
from tests.readers.uploads import documents
from wordkiln.errors import InvalidInput


@pytest.mark.parametrize(
    "name",
    ["test_glove.txt", "lee_fasttext.vec", "lee_fasttext_new.bin", "euclidean_vectors.bin"],
)
def test_other_tools_vectors_are_refused(name):
    content = Path(datapath(name)).read_bytes()
    for packed in (content, gzip.compress(content, 1)):
        with pytest.raises(InvalidInput, match=r"holds word vectors.*import"):
            documents({"upload": packed})


@pytest.mark.parametrize("algorithm", ["word2vec", "glove", "tfidf", "index", "classifier"])
def test_every_text_algorithm_refuses_vector_files(algorithm):
    with pytest.raises(InvalidInput, match="wordkiln import"):
        wordkiln.train(algorithm=algorithm, files=[datapath("test_glove.txt")])


@pytest.mark.parametrize("form", ["npz", "projector"])
def test_exported_archives_are_refused(form, tmp_path):
    path = wordkiln.load(datapath("test_glove.txt")).export(tmp_path / "vectors", form)
    with pytest.raises(InvalidInput, match="wordkiln import"):
        wordkiln.train(files=[path])


@pytest.mark.parametrize(
    "text",
    [
        "3 2\n17 4 9\n5 12 8\n",
        "250.01 401.9 272.4\n401.9 428.0 584.9\n",
        "it fell to -0.5 -0.7\nthen rose\n",
    ],
)
def test_lines_of_ids_codes_and_prose_are_text(text):
    assert documents(text) == text.splitlines()


def test_a_declared_format_skips_the_check_for_vector_files():
    assert documents("up -0.5 0.25\n", format="text") == ["up -0.5 0.25"]
