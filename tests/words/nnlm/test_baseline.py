"""The held-out split, and the bigram model that the network is measured against."""

import numpy as np
import pytest

from wordkiln.words.train.nnlm.bigrams import BigramModel
from wordkiln.words.train.nnlm.examples import Examples, Split


def bigrams(*pairs):
    previous, words = np.array(pairs, np.int32).T
    return Examples(previous[:, None], words)


def test_a_window_stops_at_the_start_of_its_document():
    split = Split(np.array([0, 1, 2, -1, 3, 4, -1], np.int32), 0)
    windows, targets = split.training(np.arange(7), 2)
    assert targets.tolist() == [0, 1, 2, 3, 4]
    assert windows.tolist() == [[-1, -1], [-1, 0], [0, 1], [-1, -1], [-1, 3]]


@pytest.mark.parametrize(
    ("length", "requested", "held"), [(10, 5, 0), (999, 500, 49), (9000, 128, 128)]
)
def test_each_word_is_either_trained_on_or_held_out(length, requested, held):
    split = Split(np.r_[:length, -1].astype(np.int32)[1:], requested)
    training, held_out = split.training(np.arange(length), 1), split.held_out(1)
    assert held - 1 <= len(held_out.targets) <= held
    assert sorted([*training.targets, *held_out.targets]) == list(range(1, length))


def test_the_bigram_model_gives_kneser_neys_figure_on_a_small_case():
    model = BigramModel([bigrams((0, 1), (0, 1)), bigrams((0, 1), (0, 2), (2, 1))], 3)
    # Pairs: 2 are seen once and none twice, which leaves the usual discounts, 0.5 and 1.5.
    # Word 1 follows two words and word 2 one, so a count of 1 loses 1/3, and one of 2 loses 1.
    unigram = (2 - 1 + (1 + 1 / 3) / 3) / 3
    assert model.probabilities(bigrams((0, 1))) == pytest.approx((3 - 1.5 + 2 * unigram) / 4)


def test_the_bigram_models_probabilities_sum_to_one_after_any_word():
    pairs = np.minimum(np.random.default_rng(0).zipf(1.3, (3000, 2)), 39)
    model = BigramModel([bigrams(*pairs[:1000]), bigrams(*pairs[1000:])], 41)
    for previous in range(-1, 41):
        shares = model.probabilities(bigrams(*((previous, word) for word in range(41))))
        assert shares.min() > 0
        assert shares.sum() == pytest.approx(1)
