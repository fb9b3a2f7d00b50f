import numpy as np
from scipy.stats import kstest

from wordkiln.core.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.embeddings.packing import packed
from wordkiln.training.embeddings.trained import Trained
from wordkiln.training.kernels.random_rows import add_noise, word_keys


def trained(vectors, **more):
    return Trained(Vocabulary.build(["a"]), vectors, TextPipeline(TextSpec()), **more)


def noise(words, seed=7, threads=1):
    rows = np.zeros((len(words), 48), np.float32)
    add_noise(rows, 33, word_keys(words), 0.1, seed, threads)
    return rows


def test_starting_rows_are_uniform_and_independent():
    rows = noise([f"word{number}" for number in range(10_000)])
    assert kstest(rows[:, :33].ravel(), "uniform", (-0.1, 0.2)).pvalue > 0.01
    assert abs(np.corrcoef(rows[:, :33].T) - np.eye(33)).max() < 0.05
    assert not rows[:, 33:].any()


def test_a_starting_row_follows_from_the_word_and_the_seed_alone():
    words = [f"word{number}" for number in range(10_000)]
    assert np.array_equal(noise(words), noise(words[::-1], threads=3)[::-1])
    assert not np.array_equal(noise(words), noise(words, seed=8))


def test_padded_matrices_are_packed_in_place():
    inputs, outputs = np.random.default_rng(0).random((2, 3000, 112), np.float32)
    expected = inputs[:, :100].copy(), outputs[:, :100].copy()
    result = packed(trained(inputs[:, :100], rotated={"out": outputs[:, :100]}))
    assert np.array_equal([result.vectors, result.rotated["out"]], expected)
    assert result.vectors.flags.c_contiguous
    assert np.shares_memory(result.vectors, inputs)


def test_a_matrix_whose_padding_is_in_use_is_left_alone():
    rows = np.arange(40, dtype=np.float32).reshape(10, 4)
    result = packed(trained(rows[:, :3], unrotated={"biases": rows[:, 3]}))
    assert np.c_[result.vectors, result.unrotated["biases"]].ravel().tolist() == [*range(40)]
