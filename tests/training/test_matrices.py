import numpy as np
import pytest

from wordkiln.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.training.words.packing import packed
from wordkiln.training.words.start import fill_randomly
from wordkiln.training.words.trained import Trained
from wordkiln.vectors.vocabulary import Vocabulary


def trained(vectors, **more):
    return Trained(Vocabulary.build(["a"]), vectors, TextPipeline(TextSpec()), **more)


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_fill_a_matrix_as_one_generator_would(threads):
    rows = np.zeros((40_001, 48), np.float32)
    fill_randomly(rows[:, :33], 0.1, 7, threads)
    expected = (np.random.default_rng(7).random((40_001, 33), np.float32) - 0.5) * 0.2
    assert np.array_equal(rows[:, :33], expected)
    assert not rows[:, 33:].any()


def test_padded_matrices_are_closed_up_where_they_lie():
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
