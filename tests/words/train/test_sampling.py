import heapq

import numpy as np
import pytest
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from wordkiln.words.spec.word2vec import Word2VecParams
from wordkiln.words.train.kernels.huffman import huffman_tree
from wordkiln.words.train.kernels.noise import alias_table, draw_noise, noise_shares
from wordkiln.words.train.kernels.sampling import (
    Kept,
    Sampling,
    choose_contexts,
    new_kept,
    subsample,
)
from wordkiln.words.train.text_chunks import keep_probabilities

COUNTS = np.array([90_000, 9000, 900, 90, 10])
DRAWS = 40_000
DOCUMENT = Kept(*np.array([[0] * 12, [0] * 12, [12] * 12], np.int32))


@njit
def context_shares(sampling, kept, centre, state):
    """How often each position is in the context of `centre`, and of the two words after it."""
    masks, seen = np.zeros(2 * sampling.window + 3, np.int64), np.zeros((3, len(kept.words)))
    for _ in range(DRAWS):
        first, count = choose_contexts(sampling, kept, centre, 3, state, masks)
        for c in range(3):
            seen[c, first : first + count] += masks[:count] >> c & 1
    return seen / DRAWS


@njit
def noise_words(table, state):
    words = np.zeros(DRAWS, np.int64)
    draw_noise(table, state, words)
    return words


@njit
def survivors(ids, margins, keep, state, kept):
    return subsample(ids, margins, keep, state, kept)


def seed():
    return np.array([1], np.uint64)


def test_the_reference_rule_keeps_words_as_gensim_does():
    peer = Word2Vec(min_count=1)
    peer.build_vocab_from_freq(dict(zip("abcde", COUNTS.tolist(), strict=True)))
    theirs = [peer.wv.get_vecattr(word, "sample_int") / 2**32 for word in "abcde"]
    assert keep_probabilities(COUNTS, Word2VecParams()) == pytest.approx(theirs, abs=1e-6)


def test_the_paper_rule_keeps_the_root_of_the_ratio():
    keep = keep_probabilities(COUNTS, Word2VecParams(sample_rule="paper", sample=0.009))
    assert keep == pytest.approx([0.1, 0.1**0.5, 1, 1, 1])


def test_subsampling_keeps_each_word_at_its_rate():
    keep = (np.array([0.1, 0.5, 1]) * (2**32 - 1)).astype(np.uint32)
    ids, kept = np.tile(np.array([0, 1, 2, 3, -1], np.int32), DRAWS), new_kept(5 * DRAWS)
    *_, length = survivors(ids, (0, len(ids)), keep, seed(), kept)
    assert np.bincount(kept.words[:length]) / DRAWS == pytest.approx([0.1, 0.5, 1, 1], abs=0.01)


def test_kept_words_know_their_documents_and_the_margins():
    keep, kept = np.array([0, 2**32 - 1], np.uint32), new_kept(10)
    ids = np.array([1, 0, 2, -1, 0, -1, 3, 4, 0, 5], np.int32)
    assert survivors(ids, (2, 9), keep, seed(), kept) == (1, 4, 5)
    assert np.array(kept)[:, :5].tolist() == [[1, 2, 3, 4, 5], [0, 0, 2, 2, 2], [2, 2, 5, 5, 5]]


@pytest.mark.parametrize("centre", [0, 2, 6, 9])
def test_a_neighbour_is_in_the_context_less_often_the_farther_it_is(centre):
    shares = context_shares(Sampling(seed(), 4, 8), DOCUMENT, centre, seed())
    for c in range(3):
        distance = np.abs(np.arange(12) - centre - c)
        assert shares[c] == pytest.approx(
            np.clip(5 - distance, 0, 4) / 4 * (distance > 0), abs=0.01
        )


def test_num_skips_caps_the_context_and_favours_no_side():
    shares = context_shares(Sampling(seed(), 4, 2), DOCUMENT, 5, seed())
    assert shares.sum(axis=1) == pytest.approx([2, 2, 2])
    assert shares[0, :5][::-1] == pytest.approx(shares[0, 6:11], abs=0.015)


@pytest.mark.parametrize("exponent", [0.75, 0, -0.5])
def test_noise_words_follow_the_counts_to_a_power(exponent):
    table = alias_table(noise_shares(np.array([*COUNTS, 0]), exponent))
    shares = np.bincount(noise_words(table, seed())) / DRAWS
    weights = COUNTS ** float(exponent)
    assert shares == pytest.approx(weights / weights.sum(), abs=0.01)


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=40))
def test_the_huffman_tree_is_a_shortest_prefix_code(counts):
    tree = huffman_tree(np.array(counts))
    heap, shortest = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        shortest += joined
    assert np.diff(tree.starts) @ counts == shortest
    codes = sorted("".join(map(str, path % 2)) for path in np.split(tree.turns, tree.starts[1:-1]))
    assert not any(map(str.startswith, codes[1:], codes))
