import numpy as np
import pytest

from wordkiln.training.epochs import Task
from wordkiln.words.spec.word2vec import Word2VecParams
from wordkiln.words.train.text_chunks import TextChunks

LENGTH = 1_200_000


def chunks_of(longest):
    """Each word's id is its position, so a chunk shows where it came from."""
    ends = np.cumsum(np.random.default_rng(0).integers(1, longest, LENGTH))
    ids = np.arange(LENGTH, dtype=np.int32)
    ids[ends[ends < LENGTH]] = -1
    text = TextChunks(ids, np.ones(LENGTH, np.int64), Word2VecParams(), 6)
    return ids, text, [text.ids(Task(chunk, 0, 0)) for chunk in range(text.count)]


def neighbours(ids):
    return ids[:-1][(ids[:-1] >= 0) & (ids[1:] == ids[:-1] + 1)]


@pytest.mark.parametrize("longest", [3, 100, 3000, 50_000])
def test_every_word_is_predicted_once_beside_its_own_neighbours(longest):
    ids, text, chunks = chunks_of(longest)
    predicted = np.concatenate([chunk[low:high] for chunk, (low, high) in chunks])
    np.testing.assert_array_equal(np.sort(predicted), np.sort(ids))
    pairs = np.concatenate([neighbours(chunk[low : high + 1]) for chunk, (low, high) in chunks])
    np.testing.assert_array_equal(np.sort(pairs), neighbours(ids))
    for chunk, _ in chunks:
        assert len(chunk) <= text.max_ids
        assert ((np.diff(chunk) == 1) | (chunk[:-1] < 0) | (chunk[1:] < 0)).all()


def test_neighbouring_short_documents_are_spread_over_many_chunks():
    *_, chunks = chunks_of(100)
    assert sum(((chunk >= 0) & (chunk < 5000)).any() for chunk, _ in chunks) > 10
