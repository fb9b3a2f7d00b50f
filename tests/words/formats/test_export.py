import io
import zipfile
from dataclasses import replace

import fasttext
import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

from wordkiln.core.queries.versions import ExportRequest
from wordkiln.errors import InvalidInput
from wordkiln.model import Model
from wordkiln.words.formats.binary import write_binary
from wordkiln.words.formats.vector_file import VectorFile

WORDS = ["7", "Tea", "a\u00a0b", "山\u3000水", "c#", "a,b],[", *(f"w{n}" for n in range(3000))]
RANDOM = np.random.default_rng(0)
# Wide enough to need several blocks, and of every magnitude, to show that no digit is lost.
VECTORS = np.float32(RANDOM.normal(size=(len(WORDS), 100)) * 10.0 ** RANDOM.integers(-12, 12, 100))
UNSEEN = ["unseen", "caféine", "北京人"]


def export(version, format, **options):
    return Model(version)._kind.answer(ExportRequest(format=format, **options))


@pytest.fixture(scope="module")
def version(build_model):
    return build_model(b"".join(write_binary(VectorFile(WORDS, VECTORS))), "import")


@pytest.fixture(scope="module")
def with_subwords(build_model):
    words = ["café", "北京", "seen", *(f"word{n}" for n in range(50))]
    text = "\n".join(map(" ".join, np.random.default_rng(0).choice(words, (200, 10))))
    params = {"dim": 16, "min_n": 1, "max_n": 4, "buckets": 40_000, "sample": 0, "threads": 1}
    return build_model(text, "fasttext", params=params, text={"tokenizer": "whitespace"})


@pytest.fixture
def saved(tmp_path):
    def save(version, format, **options):
        file = export(version, format, **options)
        (tmp_path / file.filename).write_bytes(b"".join(file.chunks))
        return str(tmp_path / file.filename)

    return save


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # gensim leaves a GloVe file open.
@pytest.mark.parametrize("format", ["word2vec-text", "word2vec-binary", "glove", "fasttext"])
def test_gensim_loads_exactly_our_vectors(version, saved, format):
    path = saved(version, format)
    if format == "fasttext":
        theirs = load_facebook_vectors(path)
    else:
        options = {"binary": format == "word2vec-binary", "no_header": format == "glove"}
        theirs = KeyedVectors.load_word2vec_format(path, **options)
    assert theirs.index_to_key == WORDS
    np.testing.assert_array_equal(theirs.vectors, VECTORS)


@pytest.mark.parametrize("format", ["word2vec-text", "word2vec-binary", "glove", "fasttext"])
@pytest.mark.parametrize("limit", [None, 2])
def test_an_export_imports_as_the_same_model(version, read, format, limit):
    file = read(b"".join(export(version, format, limit=limit).chunks))
    assert (file.words, file.warnings) == (WORDS[:limit], [])
    np.testing.assert_array_equal(file.vectors, VECTORS[:limit])


def test_fasttext_loads_vectors_that_have_no_subwords(version, saved):
    theirs = fasttext.load_model(saved(version, "fasttext"))
    assert theirs.words == WORDS
    np.testing.assert_array_equal([theirs.get_word_vector(word) for word in WORDS], VECTORS)


@pytest.mark.parametrize("load", [fasttext.load_model, load_facebook_vectors])
def test_a_trained_models_subwords_give_our_vectors_elsewhere(with_subwords, saved, load):
    theirs, ours = load(saved(with_subwords, "fasttext")), Model(with_subwords)
    words = [*ours._kind.embeddings.vocabulary.words(), *UNSEEN]
    np.testing.assert_allclose([theirs[word] for word in words], ours.vectors(words), 1e-4, 1e-6)


def test_untrained_buckets_take_no_room_after_a_round_trip(with_subwords, read):
    subwords = read(b"".join(export(with_subwords, "fasttext").chunks)).subwords
    np.testing.assert_array_equal(subwords.bucket_ids, with_subwords.arrays["subword_bucket_ids"])


def test_numpy_loads_the_npz_without_pickle(version, with_subwords, saved):
    with np.load(saved(version, "npz"), allow_pickle=False) as arrays:
        assert (arrays.files, arrays["words"].tolist()) == (["words", "vectors"], WORDS)
        np.testing.assert_array_equal(arrays["vectors"], VECTORS)
    with np.load(saved(with_subwords, "npz"), allow_pickle=False) as arrays:
        assert arrays["counts"].sum() == 2000


def test_the_projector_gets_a_label_for_each_row(version, saved):
    with zipfile.ZipFile(saved(version, "projector")) as archive:
        assert archive.read("metadata.tsv").decode().split("\n") == [*WORDS, ""]
        table = np.loadtxt(io.BytesIO(archive.read("vectors.tsv")), np.float32, delimiter="\t")
    np.testing.assert_array_equal(table, VECTORS)


@pytest.mark.parametrize("format", ["word2vec-text", "word2vec-binary", "glove"])
def test_a_key_with_a_space_is_refused_by_name_or_joined(build_model, read, format):
    version = build_model(b"ice tea 1 2\ntea 3 4\n", "import")
    with pytest.raises(InvalidInput, match=r"'ice tea'.*spaces=underscore"):
        export(version, format)
    joined = b"".join(export(version, format, spaces="underscore").chunks)
    assert read(joined).words == ["ice_tea", "tea"]


def test_underscores_never_merge_two_keys(build_model, read):
    version = build_model(b"ice tea 1 2\nice_tea 3 4\n", "import")
    with pytest.raises(InvalidInput, match="'ice tea' and 'ice_tea' would be the same"):
        export(version, "glove", spaces="underscore")
    assert read(b"".join(export(version, "fasttext").chunks)).words == ["ice tea", "ice_tea"]


def test_a_tfidf_model_has_nothing_to_export(build_model):
    with pytest.raises(InvalidInput, match="tfidf model"):
        export(build_model("red oak\nred table\n", "tfidf"), "npz")


def test_the_file_is_named_after_the_version(version):
    assert export(replace(version, name="wiki@3"), "npz").filename == "wiki-3.npz"
