"""Groups of near-duplicates, against a comparison of every pair."""

import random
from collections import Counter

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction import DictVectorizer

from tests.search.samples import AS_WRITTEN, words_index, zipf_texts


def likenesses(texts):
    bags = [
        {
            f"{word} {use}": 1
            for word, count in Counter(text.split()).items()
            for use in range(count)
        }
        for text in texts
    ]
    matrix = DictVectorizer().fit_transform(bags)
    shared = (matrix @ matrix.T).toarray()
    return shared / (shared.diagonal() + shared.diagonal()[:, None] - shared)


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9, 1])
def test_the_groups_are_those_of_every_pairs_jaccard_index(threshold):
    draw, texts = random.Random(0), zipf_texts(600, 6, longest=200, words=5000)
    for text in draw.choices(texts[:150], k=200):
        changed = draw.choice([0, 0.02, 0.1, 0.25])
        texts.append(" ".join("other" if draw.random() < changed else w for w in text.split()))
    likeness = likenesses(texts)
    labels = connected_components(likeness >= threshold)[1]
    expected = [np.flatnonzero(labels == label) for label in set(labels)]
    model = words_index(texts, text=AS_WRITTEN)
    total, groups = model.duplicates(threshold, limit=1000)
    assert sorted(group.ids for group in groups) == sorted(
        [*map(str, rows)] for rows in expected if len(rows) > 1
    )
    assert total == len(groups) > 30
    assert groups == sorted(groups, key=lambda group: (-len(group.ids), -group.score))
    assert model.duplicates(threshold, offset=3, limit=2).data == groups[3:5]
    for (first, second), score in (group for group in groups if len(group.ids) == 2):
        assert score == pytest.approx(likeness[int(first), int(second)])


def test_thousands_of_copies_are_one_group():
    [group] = words_index(["the same old text"] * 20_000).duplicates().data
    assert (len(group.ids), group.score) == (20_000, 1)
