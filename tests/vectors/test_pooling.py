"""The pooling kernel must give what looking up each word and averaging in NumPy gives."""

import math
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.harness.programs import BOUNDS_CHECKED
from wordkiln.core.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.embeddings import Embeddings, store_dense
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.pooling import pooling_weights
from wordkiln.vectors.subwords import NgramHasher, Subwords

ROWS = np.array([0, 1, -1])
COUNTED = Vocabulary.build(["the", "cat"], [990, 10], [9, 1], documents=9)
RANDOM = np.random.default_rng(0)
WORDS = sorted({"".join(RANDOM.choice([*"abcé猫"], size)) for size in RANDOM.integers(1, 20, 400)})


def model(words, dim=20, storage="float32", subwords=False, scale=1.0, **text):
    random = np.random.default_rng(dim)

    def rows(size):
        return (random.normal(size=(size, dim)) * scale).astype(np.float32)

    counts = random.integers(1, 5000, len(words))
    vocabulary = Vocabulary.build(words, counts, counts // 10, documents=500)
    ngrams = Subwords(NgramHasher(3, 5, 900), np.arange(0, 900, 3), rows(300), rows(len(words)))
    pipeline = TextPipeline(TextSpec(**{"tokenizer": "whitespace"} | text))
    stored = store_dense(vocabulary, rows(len(words)), pipeline, subwords and ngrams, storage)
    return Embeddings(pipeline, stored)


def twin(embeddings, text, pooling):
    tokens = embeddings.pipeline.tokenize(text)
    found = [(entry, n) for word, n in Counter(tokens).items() if (entry := embeddings.find(word))]
    if not found:
        return np.zeros(embeddings.dim), len(tokens), 0
    rows = np.array([-1 if entry.row is None else entry.row for entry, _ in found])
    counts = np.array([n for _, n in found])
    weights = pooling_weights(embeddings.vocabulary, rows, pooling)
    weights *= 1 + np.log(counts) if pooling == "tfidf" else counts
    vector = np.average([entry.vector for entry, _ in found], axis=0, weights=weights)
    return vector, len(tokens), counts.sum()


def assert_as_twin(embeddings, texts, pooling="sif", scale=1.0):
    vectors, tokens, known = zip(*(twin(embeddings, text, pooling) for text in texts), strict=True)
    pooled = embeddings.embed_batch(texts, pooling)
    np.testing.assert_allclose(pooled.vectors, vectors, atol=2e-6 * scale)
    assert (tuple(pooled.tokens), tuple(pooled.known)) == (tokens, known)
    units = embeddings.embed_batch(texts, pooling, normalize=True).vectors
    np.testing.assert_allclose(units, unit_rows(pooled.vectors), atol=2e-6)


@pytest.mark.parametrize("storage", ["float32", "int8"])
@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize(("pooling", "dim"), [("mean", 1), ("idf", 23), ("sif", 64), ("tfidf", 7)])
def test_the_kernel_equals_its_twin(pooling, dim, subwords, storage):
    random = np.random.default_rng(dim)
    sizes = [*random.integers(0, 6, 270), 900]
    texts = [" ".join(random.choice(WORDS[: size * 9 + 1], size)) for size in sizes]
    texts += ["", "</s>", "z", "a\x1eb\x1fc \ud800"]
    assert_as_twin(model(WORDS[::2], dim, storage, subwords), texts, pooling)


@pytest.mark.parametrize("scale", [1e-30, 5e37])
def test_the_kernel_keeps_tiny_and_huge_vectors(scale):
    assert_as_twin(model(WORDS[:9], scale=scale), [" ".join(WORDS[:9] * 50)], "idf", scale)


def test_a_batch_that_threads_share_keeps_its_order():
    embeddings = model(WORDS[::2], subwords=True)
    few, many = (embeddings.embed_batch(WORDS * times) for times in (1, 9))
    np.testing.assert_array_equal(many.vectors, np.tile(few.vectors, (9, 1)))


def test_a_token_is_found_under_its_other_spellings():
    embeddings = model(["new_york", "city"], user_words=["new york"])
    assert embeddings.embed("New York city").known == 2
    assert_as_twin(embeddings, ["city", "New York city é", "york"])


def test_many_words_are_found_as_each_is_alone():
    embeddings = model([*WORDS[::2], "a\x1fb"])
    for words in (WORDS, ["A", "", "\ud800", *WORDS], ["a\x1fb", "a"], []):
        expected = [embeddings.row(word) for word in words]
        assert [row if row >= 0 else None for row in embeddings.rows(words)] == expected


def test_lookups_are_counted_by_their_source():
    embeddings, counted = model(["a"], subwords=True), Counter()
    embeddings.on_lookup = lambda source, count: counted.update({source: count})
    embeddings.embed_batch(["a a abcabcabc", "a </s> </s>"])
    assert counted == {"vocabulary": 3, "subwords": 1, "missing": 2}


def test_no_read_is_out_of_bounds():
    files = [
        __file__,
        *map(Path(__file__).with_name, ["test_exact.py", "test_ivf_kernels.py"]),
    ]
    chosen = "the_kernel or many_words or a_filter or estimates"
    command = [sys.executable, "-m", "pytest", "-q", *files, "-k", chosen]
    run = subprocess.run(command, env=os.environ | BOUNDS_CHECKED, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_sif_weights_come_from_the_counts():
    assert pooling_weights(COUNTED, ROWS, "sif") == pytest.approx([1 / 991, 1 / 11, 1])


def test_imported_words_keep_their_sif_weights_when_a_text_is_counted_for_new_ones():
    imported = Vocabulary.build(["the", "cat"])
    tuned = Vocabulary.build(["the", "cat", "a"], [0, 990, 10], ranked=imported.ranked)
    weights = pooling_weights(Vocabulary.from_arrays(tuned.arrays()), np.arange(3), "sif")
    assert weights == pytest.approx([*pooling_weights(imported, np.arange(2), "sif"), 1 / 11])


def test_idf_weights_come_from_the_document_frequencies():
    expected = [1, 1 + math.log(5), 1 + math.log(10)]
    assert pooling_weights(COUNTED, ROWS, "idf") == pytest.approx(expected)


@pytest.mark.parametrize("pooling", ["idf", "sif"])
def test_without_counts_a_later_word_weighs_more(pooling):
    vocabulary = Vocabulary.build([f"w{rank}" for rank in range(1000)])
    weights = pooling_weights(vocabulary, np.array([0, 10, 100, 900, -1]), pooling)
    assert weights[0] > 0
    assert (np.diff(weights) > 0).all()
