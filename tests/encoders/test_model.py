"""The kind `encoder` in this process, against the tiny model's NumPy twin."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

import wordkiln
from tests.encoders.conftest import PROMPTS
from tests.encoders.pretrained import tiny
from wordkiln.errors import InvalidInput
from wordkiln.sklearn import TextVectorizer
from wordkiln.storage.folder import write_version

TEXTS = ["the bank", "a river of the forest", "card refund", "piano"]
LONG = "the river " * 40


def expected(texts, prompt=""):
    return np.array([tiny.bert_states(prompt + text).mean(0) for text in texts])


@pytest.mark.parametrize("input_type", [None, "query", "document"])
def test_embed_uses_the_prompt_of_the_input_type(encoder, input_type):
    vectors = encoder.embed(TEXTS, input_type=input_type)
    assert np.allclose(vectors, expected(TEXTS, PROMPTS.get(input_type, "")), atol=1e-4)


def test_embed_takes_tokens_no_texts_and_normalize(encoder):
    assert np.array_equal(encoder.embed([["the", "bank"]]), encoder.embed(["the bank"]))
    assert encoder.embed([]).shape == (0, tiny.WIDTH)
    assert np.allclose(np.linalg.norm(encoder.embed(TEXTS, normalize=True), axis=1), 1)


def test_a_long_text_is_truncated_and_marked_or_else_refused(encoder):
    short, long = encoder.text_vectors(["the zebra", LONG])
    assert (short[1:], long[1:]) == ((4, 3, False), (tiny.POSITIONS, tiny.POSITIONS, True))
    assert np.allclose(long.vector, encoder.embed(["the river " * 11])[0], atol=1e-5)
    with pytest.raises(InvalidInput, match=r"begins 'the river.*24 subword tokens"):
        encoder.embed(["piano", LONG], truncate=False)


def test_rank_and_similarity_are_cosines(encoder):
    query = expected(["bank"] * len(TEXTS), PROMPTS["query"])
    scores = tiny.cosines(query, expected(TEXTS, PROMPTS["document"]))
    ranked = encoder.rank("bank", TEXTS, 3)
    assert [index for index, _ in ranked] == [*np.argsort(-scores)[:3]]
    assert ranked[0].score == pytest.approx(scores.max(), abs=1e-4)
    assert encoder.rank("bank", []) == []
    first, second = expected(TEXTS[:2])
    [cosine] = tiny.cosines([first], [second])
    for side in TEXTS[0], {"text": TEXTS[0]}, ["the", "bank"], first:
        assert encoder.similarity(side, TEXTS[1]) == pytest.approx(cosine, abs=1e-4)
    distance = encoder.similarity(*TEXTS[:2], metric="euclidean")
    assert distance == pytest.approx(np.linalg.norm(first - second), abs=1e-3)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (lambda model: model.embed(TEXTS, pooling="sif"), "pooling weights words"),
        (lambda model: model.embed(TEXTS, dimensions=8), "has 32 dimensions"),
        (lambda model: model.embed(TEXTS, input_type="title"), "input_type"),
        (lambda model: model.rank("a", TEXTS, weighting="bm25"), "weighting"),
        (lambda model: model.similarity("a", [0.5, 1.0]), "2 numbers"),
        (lambda model: model.neighbors("bank"), "embed, export, rank, similarity"),
    ],
)
def test_what_an_encoder_cannot_do_is_refused(encoder, query, cause):
    with pytest.raises(InvalidInput, match=cause):
        query(encoder)


def test_overrides_apply_to_a_folder_and_to_a_model(folder, encoder):
    first = [tiny.bert_states("a " + text)[0] for text in TEXTS]
    for source in folder, encoder:
        model = wordkiln.encoder(source, precision="float32", pooling="cls", query_prompt="a ")
        assert np.allclose(model.embed(TEXTS, input_type="query"), first, atol=1e-4)
        assert wordkiln.encoder(source, max_tokens=5).text_vectors([LONG])[0].tokens == 5
    with pytest.raises(InvalidInput, match="fixed its precision"):
        wordkiln.encoder(encoder, precision="int8")


def test_every_form_of_a_source_gives_the_same_encoder(folder, tmp_path):
    model = wordkiln.encoder(folder)
    assert (model.kind, model.info()["metrics"]["encoder"]["precision"]) == ("encoder", "int8")
    sources = [
        shutil.make_archive(tmp_path / "flat", "zip", folder),
        shutil.make_archive(tmp_path / "nested", "gztar", folder.parent, folder.name),
        folder / "model.safetensors",
        model.save(tmp_path / "saved"),
        model.export(tmp_path / "version.tar", "wordkiln"),
    ]
    others = [*map(wordkiln.encoder, sources), wordkiln.load(tmp_path / "saved")]
    others += [pickle.loads(pickle.dumps(model)), wordkiln.train(None, "encoder", files=folder)]
    assert all(other._kind.encoder is model._kind.encoder for other in others)


def test_a_source_that_is_no_encoder_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("the bank")
    for source, cause in [
        ("absent.zip", "no encoder at 'absent.zip'"),
        (tmp_path / "notes.txt", "is no archive"),
        (tmp_path, "has no tokenizer.json"),
        (wordkiln.train(TEXTS, "tfidf"), "of the kind terms"),
    ]:
        with pytest.raises(InvalidInput, match=cause) as refusal:
            wordkiln.encoder(source)
        assert refusal.value.param == "params.encoder"


@pytest.mark.parametrize("name", ["encoder_config", "encoder_graph", "encoder_tokenizer", "stray"])
def test_a_saved_encoder_with_a_faulty_array_is_refused(encoder, tmp_path, name):
    version = encoder._version
    write_version(tmp_path, version.manifest, {**version.arrays, name: np.ones(9, np.uint8)})
    with pytest.raises(InvalidInput, match="Cannot load"):
        wordkiln.load(tmp_path)


def test_compare_gives_the_mean_cosine_between_two_encoders(folder, encoder):
    assert 0.99 < wordkiln.encoder(folder).compare(encoder)["mean_cosine"] < 1
    assert wordkiln.encoder(folder, pooling="max").compare(encoder)["mean_cosine"] < 0.95


def test_a_vectorizer_takes_an_encoder_or_its_source(folder, encoder):
    params = {"encoder": folder, "precision": "float32"}
    for vectorizer in TextVectorizer(model=encoder), TextVectorizer("encoder", params=params):
        assert np.allclose(vectorizer.fit_transform(TEXTS), expected(TEXTS), atol=1e-4)
        assert len(vectorizer.get_feature_names_out()) == tiny.WIDTH


def test_code_with_no_encoder_imports_none_of_its_libraries():
    program = """if True:
        import sys, wordkiln, app.main, trainer.job.attempt, wordkiln.cli.program
        import wordkiln.search.train.build, wordkiln.classify.train.build
        wordkiln.train(["the king", "the queen"], "tfidf").rank("king", ["a king"])
        libraries = {"huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"}
        print(*libraries & sys.modules.keys())
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
