import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group
from sklearn.preprocessing import normalize

from wordkiln.errors import InvalidInput
from wordkiln.model import Model

RANDOM = np.random.default_rng(0)
WORDS = [f"w{n}" for n in range(5000)]
VECTORS = RANDOM.normal(size=(len(WORDS), 8))
ROTATION = ortho_group.rvs(8, random_state=1)
TEXT = "\n".join(
    " ".join(f"word{(topic * 5 + n) % 60}" for n in RANDOM.integers(0, 12, 10))
    for topic in RANDOM.integers(0, 12, 600)
)


def test_a_rotation_is_undone_whatever_the_order_of_the_words(version_of):
    target = version_of(WORDS[:4500], VECTORS[:4500])
    aligned = version_of(WORDS[:99:-1], VECTORS[:99:-1] @ ROTATION, align_to=target)
    np.testing.assert_allclose(aligned.arrays["vectors"], VECTORS[:99:-1], atol=1e-5)
    fit = aligned.manifest.metrics["alignment"]
    assert (fit["to"], fit["shared_words"]) == (target.name, 4400)
    assert fit["mean_cosine_before"] < 0.5
    assert fit["mean_cosine"] == pytest.approx(1)


def test_the_rotation_is_scipys_for_unit_rows(version_of):
    noisy = (VECTORS + RANDOM.normal(size=VECTORS.shape)) @ ROTATION
    aligned = version_of(WORDS, noisy, align_to=version_of(WORDS, VECTORS))
    rotation, total = orthogonal_procrustes(normalize(noisy), normalize(VECTORS))
    np.testing.assert_allclose(aligned.arrays["vectors"], noisy @ rotation, atol=1e-4)
    assert aligned.manifest.metrics["alignment"]["mean_cosine"] == pytest.approx(total / len(WORDS))


def test_subwords_and_output_weights_rotate_with_the_words(build_model):
    params = {"dim": 8, "sample": 0, "threads": 1, "buckets": 5000}
    target = build_model(TEXT, "fasttext", params=params | {"seed": 2})
    plain = build_model(TEXT, "fasttext", params=params)
    aligned = build_model(TEXT, "fasttext", params=params, align_to=target)

    def products(version):
        rows = [Model(version).vectors(["word1", "word30", "word777"])]
        rows += [version.arrays[name] for name in ("output_weights", "subword_word_rows")]
        return np.vstack(rows) @ np.vstack(rows).T

    np.testing.assert_allclose(products(aligned), products(plain), atol=1e-4)
    fit = aligned.manifest.metrics["alignment"]
    assert fit["mean_cosine"] > max(0.9, fit["mean_cosine_before"] + 0.1)


def test_vectors_of_zeros_do_not_count(version_of):
    vectors = np.array([[1, 0], [0, 1], [0, 0]])
    aligned = version_of(WORDS[:3], -vectors, align_to=version_of(WORDS[:3], vectors))
    fit = aligned.manifest.metrics["alignment"]
    assert (fit["shared_words"], fit["mean_cosine"]) == (2, pytest.approx(1))


def test_an_incompatible_target_is_refused(version_of, build_model):
    targets = {
        "has 3 dimensions and the new vectors have 8": version_of(WORDS[:9], VECTORS[:9, :3]),
        "shares no word": version_of(WORDS[9:20], VECTORS[9:20]),
        "tfidf model": build_model("w1 w2\nw3\n", "tfidf"),
    }
    for cause, target in targets.items():
        with pytest.raises(InvalidInput, match=cause):
            version_of(WORDS[:9], VECTORS[:9], align_to=target)
