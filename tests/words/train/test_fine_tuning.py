import csv
import lzma

import numpy as np
import pytest

from tests.words.train.topics import TOPICS, topic_text, topics_are_apart, vectors_of
from wordkiln.errors import InvalidInput
from wordkiln.model import Model
from wordkiln.vectors.embeddings import Embeddings

OLD_TEXT, NEW_TEXT = topic_text(TOPICS[:3]), topic_text(TOPICS[1:])
KINDS = {
    "word2vec": ("word2vec", {"sample": 0}),
    "hierarchical": ("word2vec", {"sample": 0, "loss": "hierarchical"}),
    "fasttext": ("fasttext", {"sample": 0}),
    "glove": ("glove", {"epochs": 10}),
}
PAIRS = [(old, new) for old in KINDS for new in KINDS if new != "fasttext" or old == "fasttext"]


@pytest.fixture(scope="module")
def train(build_model):
    def train(text, kind, base=None, **params):
        return build_model(text, KINDS[kind][0], params=KINDS[kind][1] | params, base=base)

    return train


@pytest.fixture(scope="module")
def bases(train):
    return {kind: train(OLD_TEXT, kind) for kind in KINDS}


@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_new_words_are_added_and_old_ones_kept(train, bases, old, new):
    base = bases[old]
    before = {name: array.copy() for name, array in base.arrays.items()}
    tuned = train(NEW_TEXT, new, base)
    assert (tuned.manifest.vocab_size, tuned.manifest.metrics["new_words"]) == (32, 8)
    assert tuned.manifest.parent == base.name
    assert not np.array_equal(vectors_of(tuned, TOPICS[1]), vectors_of(base, TOPICS[1]))
    np.testing.assert_allclose(vectors_of(tuned, TOPICS[0]), vectors_of(base, TOPICS[0]), atol=0.05)
    assert all(np.array_equal(base.arrays[name], array) for name, array in before.items())
    if "glove" not in (old, new):  # It learns nothing of topics that never meet.
        assert topics_are_apart(tuned, TOPICS[1:])


@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_frozen_words_keep_their_bytes(train, bases, old, new):
    words = [word for topic in TOPICS[:3] for word in topic]
    tuned = train(NEW_TEXT, new, bases[old], freeze=True)
    assert np.array_equal(vectors_of(tuned, words), vectors_of(bases[old], words))


@pytest.mark.parametrize(
    ("old", "new", "text", "reused"),
    [
        ("word2vec", "word2vec", NEW_TEXT, True),
        ("hierarchical", "hierarchical", OLD_TEXT, True),
        ("hierarchical", "hierarchical", NEW_TEXT, False),
        ("hierarchical", "word2vec", OLD_TEXT, False),
        ("fasttext", "word2vec", OLD_TEXT, False),
    ],
    ids=["same loss", "same tree", "new tree", "other loss", "other algorithm"],
)
def test_output_weights_are_reused_only_where_they_fit(train, bases, old, new, text, reused):
    tuned = train(text, new, bases[old], learning_rate=1e-9)
    assert (np.abs(tuned.arrays["output_weights"]).max() > 0.01) == reused


def test_the_base_fixes_the_dimension_and_the_text_pipeline(build_model):
    params = {"sample": 0, "dim": 3}
    base = build_model("Aa Bb\n" * 9, params=params, text={"lowercase": False})
    tuned = build_model("Bb Cc\n" * 9, params={"sample": 0}, base=base)
    assert tuned.manifest.dim == 3
    assert Embeddings.from_version(tuned).vocabulary.words() == ["Aa", "Bb", "Cc"]
    with pytest.raises(InvalidInput, match="dim comes from the base"):
        build_model("Bb Cc\n" * 9, params={"dim": 4}, base=base)
    with pytest.raises(InvalidInput, match="has no subwords"):
        build_model("Bb Cc\n" * 9, "fasttext", base=base)


@pytest.mark.parametrize("algorithm", ["word2vec", "glove"])
def test_downloaded_vectors_survive_tuning_on_a_little_text(
    build_model, shared_data, wikipedia, algorithm
):
    scoring = {
        "uploads": {"questions": shared_data / "eval" / "questions-words.txt"},
        "evaluation": {"analogies": ["questions"]},
    }
    text = wikipedia(8000)
    base = build_model(shared_data / "glove-20k-100d.txt.xz", "import", **scoring)
    tuned = build_model(text, algorithm, base=base, **scoring)
    alone = build_model(text, algorithm, **scoring)

    def accuracy(version):
        return version.manifest.metrics["evaluation"]["questions"]["accuracy"]

    assert accuracy(tuned) > accuracy(base) - 0.05
    assert accuracy(tuned) > accuracy(alone) + 0.3
    assert Embeddings.from_version(base).row("anarchism") is None
    assert "individualist" in [near.word for near in Model(tuned).neighbors("anarchism")]


def test_a_preset_gains_on_the_new_text_and_keeps_what_an_import_knew(build_model, shared_data):
    def messages(part):
        with lzma.open(shared_data / "tasks" / "banking77" / f"{part}.csv.xz", "rt") as file:
            return map(np.array, zip(*list(csv.reader(file))[1:], strict=True))

    def scores(version):
        queries, known = (
            Model(version).embed(each.tolist(), normalize=True) for each in (new, texts)
        )
        nearest = (queries @ known.T).argmax(axis=1)
        analogies = version.manifest.metrics["evaluation"]["questions"]["accuracy"]
        return np.array([np.mean(labels[nearest] == truth), analogies])

    (texts, labels), (new, truth) = messages("train"), messages("test")
    scoring = {
        "uploads": {"questions": shared_data / "eval" / "questions-words.txt"},
        "evaluation": {"analogies": ["questions"]},
    }
    base = build_model(shared_data / "glove-20k-100d.txt.xz", "import", **scoring)
    tuned = build_model("\n".join(texts), base=base, preset="balanced", **scoring)
    intents, analogies = scores(tuned) - scores(base)
    assert intents > 0.02
    assert analogies > -0.01
    assert "balance" in [near.word for near in Model(tuned).neighbors("account")]
