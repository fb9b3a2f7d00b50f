"""Ordered axes, and the short text vectors that they give."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import TruncatedSVD

from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.model import Model
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.embeddings.axes import order_axes
from wordkiln.training.embeddings.trained import Trained
from wordkiln.vectors.embeddings import store_dense
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.subwords import NgramHasher, Subwords

RANDOM = np.random.default_rng(0)
WORDS = [f"w{row}" for row in range(200)]
VECTORS = np.float32(RANDOM.normal(size=(200, 12)) @ RANDOM.normal(size=(12, 12)))
SUBWORDS = Subwords(NgramHasher(3, 3, 50), np.arange(50), VECTORS[:50], VECTORS[:0])
TRAINED = Trained(
    Vocabulary.build(WORDS, [5] * 200), VECTORS, TextPipeline(TextSpec()), SUBWORDS, pooling="mean"
)
TEXTS = ["w1 w2 w3", "w4 unseen", "w5"]


def as_model(trained):
    arrays = store_dense(trained.vocabulary, trained.vectors, trained.pipeline, trained.subwords)
    shape = {"dim": 12, "vocab_size": 200, "pooling": "mean", "spec": {"text": {}, "params": {}}}
    manifest = Manifest(kind="words", algorithm="fasttext", **shape)
    return Model(StoredVersion.in_memory("it", manifest, arrays | trained.unrotated))


def products(vectors):
    return vectors @ vectors.T


PLAIN, ORDERED = as_model(TRAINED), as_model(order_axes(TRAINED, None))


def test_ordering_changes_no_product():
    np.testing.assert_allclose(
        *(products(each.embed(TEXTS)) for each in (PLAIN, ORDERED)), atol=1e-3
    )


@pytest.mark.parametrize("reference", [None, PLAIN._version])
def test_short_vectors_keep_nearly_the_variance_that_scikit_learns_svd_does(reference):
    model = as_model(order_axes(TRAINED, reference))
    variances = (model.embed(WORDS, dimensions=11) ** 2).sum(axis=0)
    assert (np.diff(variances) < 0).all()
    best = (TruncatedSVD(4, algorithm="arpack").fit_transform(VECTORS) ** 2).sum()
    assert 0.85 * best < variances[:4].sum() <= best
    assert (PLAIN.embed(WORDS)[:, :4] ** 2).sum() < 0.6 * best
    units = model.embed(TEXTS, dimensions=4, normalize=True)
    np.testing.assert_allclose(units, unit_rows(model.embed(TEXTS, dimensions=4)), atol=1e-5)


def test_a_short_vector_is_the_start_of_the_full_one():
    np.testing.assert_array_equal(ORDERED.embed(TEXTS, dimensions=4), ORDERED.embed(TEXTS)[:, :4])


def test_a_later_version_keeps_its_references_space_and_axes():
    first = as_model(order_axes(TRAINED, PLAIN._version))
    np.testing.assert_array_equal(first.embed(TEXTS), PLAIN.embed(TEXTS))
    recounted = replace(TRAINED, vocabulary=Vocabulary.build(WORDS, np.arange(200) ** 2))
    second = as_model(order_axes(recounted, first._version))
    np.testing.assert_array_equal(*(each.embed(TEXTS, dimensions=3) for each in (first, second)))


@pytest.mark.parametrize(
    ("model", "dimensions", "cause"),
    [(PLAIN, 4, "contrastive or distill"), (ORDERED, 13, "has 12")],
)
def test_dimensions_that_cannot_be_given_are_refused(model, dimensions, cause):
    with pytest.raises(InvalidInput, match=cause):
        model.embed(TEXTS, dimensions=dimensions)
