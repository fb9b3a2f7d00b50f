import math

import numpy as np
import pytest

from wordkiln.vectors.pooling import pooling_weights
from wordkiln.vectors.vocabulary import Vocabulary

ROWS = np.array([0, 1, -1])
COUNTED = Vocabulary.build(["the", "cat"], [990, 10], [9, 1], documents=9)


def test_sif_weights_come_from_the_counts():
    assert pooling_weights(COUNTED, ROWS, "sif") == pytest.approx([1 / 991, 1 / 11, 1])


def test_idf_weights_come_from_the_document_frequencies():
    expected = [1, 1 + math.log(5), 1 + math.log(10)]
    assert pooling_weights(COUNTED, ROWS, "idf") == pytest.approx(expected)


@pytest.mark.parametrize("pooling", ["idf", "sif"])
def test_without_counts_a_later_word_weighs_more(pooling):
    vocabulary = Vocabulary.build([f"w{rank}" for rank in range(1000)])
    weights = pooling_weights(vocabulary, np.array([0, 10, 100, 900, -1]), pooling)
    assert weights[0] > 0
    assert (np.diff(weights) > 0).all()
