"""Text for imported vectors is tokenised as their vocabulary was."""

from dataclasses import replace

import numpy as np
import pytest

import wordkiln
from wordkiln.model import Model
from wordkiln.vectors.imported_text import FLAG

KEYS = (
    "king 's do don n't 't ca well known well-known u.s. at&t c c++ l' avion Paris NASA no no. 3.5"
)
KEYS += " 北京 大学 北 ice cream x.y"
VECTORS = dict(zip(KEYS.split(), np.random.default_rng(0).normal(size=(99, 4)), strict=False))


@pytest.fixture(scope="module")
def model(imported):
    return imported(VECTORS)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("King’s", "king 's"),
        ("don't can't", "do n't ca n't"),
        ("well-known- king", "well-known king"),
        ("zorro's", "zorro 's"),
        ("l'avion", "l' avion"),
        ("Well-known. well-meant", "well-known well meant"),
        ("the U.S. AT&T C++ c#", "the u.s. at&t c++ c"),
        ("AT&T's well-known's", "at&t 's well-known 's"),
        ("no. 3.5 x.y.", "no 3.5 x.y"),
        ("paris Nasa", "Paris NASA"),
        ("ice_cream foo_bar", "ice cream foo_bar"),
        ("北京大学", "北京 大学"),
        ("", ""),
    ],
)
def test_tokens_are_the_vocabularys_keys(model, text, tokens):
    assert model.tokenize([text]) == [tokens.split()]
    known = [VECTORS[token] for token in tokens.split() if token in VECTORS] or [np.zeros(4)]
    vectors = model.embed(["u.s.", text, "well-known"], pooling="mean")
    np.testing.assert_allclose(vectors[1:], [np.mean(known, 0), VECTORS["well-known"]], atol=1e-6)


def test_the_jobs_own_settings_come_first(imported):
    listed = imported(VECTORS, text={"stop_words": ["u.s.", "'s"], "user_words": ["ice_cream"]})
    assert listed.tokenize(["U.S. king's ice_cream"]) == [["king", "ice_cream"]]
    assert listed.text_vectors(["u.s.", "", "c++"])[2].known == 1
    assert imported(VECTORS, text={"tokenizer": "whitespace"}).tokenize(["king's"]) == [["king's"]]


def test_a_fine_tuned_import_tokenises_alike(model):
    tuned = wordkiln.train(["king do"] * 9, base=model, params={"sample": 0})
    assert tuned.tokenize(["king's"]) == [["king", "'s"]]


def test_an_import_by_the_first_release_tokenises_as_it_did(model):
    arrays = {name: array for name, array in model._version.arrays.items() if name != FLAG}
    old = Model(replace(model._version, arrays=arrays))
    assert old.tokenize(["king's well-known"]) == [["king's", "well", "known"]]


def test_real_glove_has_a_vector_for_a_possessive(shared_data):
    """This subset has lost the key `'s`."""
    glove = wordkiln.load(shared_data / "glove-20k-100d.txt.xz", params={"limit": 2000})
    np.testing.assert_allclose(glove.embed(["king's"], pooling="mean")[0], glove["king"], atol=1e-6)
