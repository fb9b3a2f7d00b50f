from pathlib import Path

import fasttext
import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import load_facebook_vectors, save_facebook_model
from gensim.test.utils import datapath

from wordkiln.errors import InvalidInput
from wordkiln.words.formats.fasttext_writer import write_fasttext

UNSEEN = ["unseen", "Überraschung", "北京大学", "ночью", "😀x"]
# fastText fills a tenth of its matrix on each thread, and leaves the rest as it found it.
QUIET = {"thread": 11, "verbose": 0, "dim": 8, "minCount": 1, "epoch": 1}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("fasttext") / "corpus.txt"
    words = ["café", "北京", "大学生", "ночь", "a", *(f"word{n}" for n in range(300))]
    lines = np.random.default_rng(0).choice(words, (300, 12))
    text = "".join(f"__label__{n % 2} {' '.join(line)}\n" for n, line in enumerate(lines))
    path.write_text(text, "utf-8")
    return str(path)


def saved(model, tmp_path):
    model.save_model(str(tmp_path / "model.bin"))
    return (tmp_path / "model.bin").read_bytes()


def assert_same_vectors(file, vector_of, unseen=UNSEEN):
    theirs = [vector_of(word) for word in file.words]
    np.testing.assert_allclose(file.vectors, theirs, rtol=1e-4, atol=1e-6)
    for word in unseen:
        np.testing.assert_allclose(file.subwords.vector(word), vector_of(word), 1e-4, 1e-6)


@pytest.mark.parametrize(("minn", "maxn"), [(3, 6), (1, 2), (0, 3)])
def test_what_fasttext_saves_gives_fasttexts_vectors(read, corpus, tmp_path, minn, maxn):
    model = fasttext.train_unsupervised(corpus, bucket=500, minn=minn, maxn=maxn, **QUIET)
    file = read(saved(model, tmp_path))
    words, counts = model.get_words(include_freq=True)
    assert (file.words, file.counts.tolist()) == (words, counts.tolist())
    assert_same_vectors(file, model.get_word_vector)


def test_a_classifier_gives_its_words_and_not_its_labels(read, corpus, tmp_path):
    model = fasttext.train_supervised(corpus, wordNgrams=2, bucket=100, **QUIET)
    file = read(saved(model, tmp_path))
    assert (file.words, file.subwords) == (model.words, None)
    assert_same_vectors(file, model.get_word_vector, unseen=[])


@pytest.mark.parametrize("cutoff", [0, 280])
def test_a_quantised_model_is_refused_by_name(read, corpus, tmp_path, cutoff):
    model = fasttext.train_supervised(corpus, wordNgrams=2, bucket=100, **QUIET)
    model.quantize(cutoff=cutoff)
    with pytest.raises(InvalidInput, match="quantised"):
        read(saved(model, tmp_path))


@pytest.mark.parametrize(
    ("name", "version"), [("lee_fasttext_new.bin", 11), ("crime-and-punishment.bin", 12)]
)
def test_both_versions_give_fasttexts_vectors(read, name, version):
    content = Path(datapath(name)).read_bytes()
    assert content[4] == version
    assert_same_vectors(read(content), fasttext.load_model(datapath(name)).get_word_vector)


def test_what_gensim_saves_gives_gensims_vectors(read, corpus, tmp_path):
    model = FastText(corpus_file=corpus, vector_size=8, bucket=500, epochs=1, workers=1)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    assert_same_vectors(read((tmp_path / "model.bin").read_bytes()), model.wv.get_vector)


@pytest.mark.parametrize("params", [{"limit": 7}, {"words": ["北京", "word5"]}])
def test_keeping_fewer_words_keeps_every_bucket(read, corpus, tmp_path, params):
    model = fasttext.train_unsupervised(corpus, bucket=500, **QUIET)
    file = read(saved(model, tmp_path), **params)
    assert set(file.words) == set(params.get("words") or model.words[:7])
    assert len(file.subwords.bucket_ids) == 500
    assert_same_vectors(file, model.get_word_vector)


def test_keys_in_another_encoding_keep_their_vectors_through_an_export(read, tmp_path):
    text = "příliš žluťoučký kůň úpěl\n" * 50
    (tmp_path / "czech.txt").write_text(text, "cp852")
    model = fasttext.train_unsupervised(str(tmp_path / "czech.txt"), bucket=99, **QUIET)
    file = read(saved(model, tmp_path), "cp852")
    assert "kůň" in file.words
    assert_same_vectors(file, lambda word: model.get_word_vector(word.encode("cp852")), unseen=[])

    (tmp_path / "again.bin").write_bytes(b"".join(write_fasttext(file)))
    assert_same_vectors(file, fasttext.load_model(str(tmp_path / "again.bin")).get_word_vector)


def test_an_import_written_out_again_gives_gensim_the_same_vectors(read, tmp_path):
    path = datapath("crime-and-punishment.bin")
    (tmp_path / "again.bin").write_bytes(b"".join(write_fasttext(read(Path(path).read_bytes()))))
    original, again = map(load_facebook_vectors, (path, str(tmp_path / "again.bin")))
    np.testing.assert_array_equal(again.vectors, original.vectors)
    np.testing.assert_array_equal(again[UNSEEN], original[UNSEEN])


def test_other_versions_are_refused_with_the_remedy(read):
    content = Path(datapath("toy-model.bin")).read_bytes()
    with pytest.raises(InvalidInput, match=r"version 13.*\.vec"):
        read(content[:4] + b"\x0d" + content[5:])
    with pytest.raises(InvalidInput, match=r"older fastText model, import its \.vec"):
        read(Path(datapath("lee_fasttext.bin")).read_bytes())
