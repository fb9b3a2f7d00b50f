import numpy as np
import pytest

from wordkiln.training.epochs import Task
from wordkiln.words.spec.word2vec import Word2VecParams
from wordkiln.words.train.text_shards import TextPieces

LENGTH = 1_200_000


def pieces_of(longest):
    """Each word's id is its position, so a piece shows where it came from."""
    ends = np.cumsum(np.random.default_rng(0).integers(1, longest, LENGTH))
    ids = np.arange(LENGTH, dtype=np.int32)
    ids[ends[ends < LENGTH]] = -1
    text = TextPieces(ids, np.ones(LENGTH, np.int64), Word2VecParams(), 6)
    return ids, text, [text.ids(Task(piece, 0, 0)) for piece in range(text.count)]


def neighbours(ids):
    return ids[:-1][(ids[:-1] >= 0) & (ids[1:] == ids[:-1] + 1)]


@pytest.mark.parametrize("longest", [3, 100, 3000, 50_000])
def test_every_word_is_predicted_once_beside_its_own_neighbours(longest):
    ids, text, pieces = pieces_of(longest)
    predicted = np.concatenate([piece[low:high] for piece, (low, high) in pieces])
    np.testing.assert_array_equal(np.sort(predicted), np.sort(ids))
    pairs = np.concatenate([neighbours(piece[low : high + 1]) for piece, (low, high) in pieces])
    np.testing.assert_array_equal(np.sort(pairs), neighbours(ids))
    for piece, _ in pieces:
        assert len(piece) <= text.max_ids
        assert ((np.diff(piece) == 1) | (piece[:-1] < 0) | (piece[1:] < 0)).all()


def test_a_stretch_of_short_documents_is_spread_over_many_pieces():
    *_, pieces = pieces_of(100)
    assert sum(((piece >= 0) & (piece < 5000)).any() for piece, _ in pieces) == 16
