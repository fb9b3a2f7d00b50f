"""Texts with no known word get unit vectors wherever a vector store would be given them."""

import numpy as np
import pyarrow.parquet
import pytest

import wordkiln

KNOWN = ["the red hat", "a blue coat", "red coats and blue hats"]
UNKNOWN = ["😡😡😡", "😀😀😀", "Привет, мир", "Где моя карта?", "zzz", ""]


@pytest.fixture(scope="module")
def model():
    return wordkiln.train(KNOWN, "contrastive")


def test_unknown_texts_get_unit_vectors_unlike_any_other(model):
    vectors = model.embed(UNKNOWN + KNOWN, normalize=True)
    cosines = vectors[: len(UNKNOWN)] @ vectors.T
    np.testing.assert_allclose(cosines.diagonal(), 1, atol=1e-6)
    np.fill_diagonal(cosines, 0)
    assert np.abs(cosines).max() < 0.25


def test_a_hashed_vector_follows_from_the_text_and_the_width_alone(model):
    other = wordkiln.train(["other words here"], "index", params={"dim": 4})
    [vector] = other.embed(["😡😡😡"], normalize=True)
    np.testing.assert_allclose(vector, [-0.524351, 0.478891, 0.421596, -0.563894], atol=1e-6)
    np.testing.assert_array_equal(model.embed(["😡😡😡"], normalize=True, dimensions=4)[0], vector)
    start = model.embed(["😡😡😡"], normalize=True)[0, :4]
    np.testing.assert_allclose(start / np.linalg.norm(start), vector, atol=1e-6)


def test_spacing_and_composition_do_not_change_a_hashed_vector(model):
    vectors = model.embed(["café noir", " cafe\u0301\n noir ", ["café", "noir"]], normalize=True)
    assert len(np.unique(vectors, axis=0)) == 1


def test_a_hashed_vector_is_not_taken_for_knowledge(model):
    assert {row.known for row in model.text_vectors(UNKNOWN, normalize=True)} == {0}
    assert not model.embed(UNKNOWN).any()
    assert model.rank("😡😡😡", UNKNOWN) == []


@pytest.mark.filterwarnings("ignore::wordkiln.errors.TrainingWarning")
@pytest.mark.parametrize("store_text", [True, False])
def test_an_exported_index_has_no_row_of_zeros(store_text, tmp_path):
    texts = [*KNOWN, "???", "!!!"]
    index = wordkiln.train(texts, "index", params={"store_text": store_text})
    table = pyarrow.parquet.read_table(index.export(tmp_path, "parquet"))
    expected = index.embed(texts if store_text else [*KNOWN, "3", "4"], normalize=True)
    np.testing.assert_allclose(table["vector"].to_pylist(), expected, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(expected, axis=1), 1, atol=1e-6)
