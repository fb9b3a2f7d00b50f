"""Groups of near-duplicates, against a comparison of every pair."""

import random
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer

from tests.search.samples import AS_WRITTEN, words_index, zipf_texts
from wordkiln.errors import TrainingWarning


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


def assert_as_twin(texts, threshold):
    """Each text that no earlier group took starts one, and takes all that are like it."""
    likeness, free, expected = likenesses(texts), np.ones(len(texts), bool), {}
    for first in range(len(texts)):
        if free[first]:
            rows = np.flatnonzero(free & (likeness[first] >= threshold))
            free[rows] = False
            if len(rows) > 1:
                expected[tuple(map(str, rows))] = likeness[first, rows].min()
    model = words_index(texts, text=AS_WRITTEN)
    total, groups = model.duplicates(threshold, limit=1000)
    assert {tuple(ids): score for ids, score in groups} == pytest.approx(expected)
    assert total == len(groups)
    assert groups == sorted(groups, key=lambda group: (-len(group.ids), -group.score))
    assert model.duplicates(threshold, offset=3, limit=2).data == groups[3:5]
    return groups


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9, 1])
@pytest.mark.parametrize(("longest", "words"), [(200, 5000), (7, 12)])
def test_the_groups_are_those_of_every_pairs_jaccard_index(threshold, longest, words):
    draw, texts = random.Random(0), zipf_texts(600, 6, longest=longest, words=words)
    for text in draw.choices(texts[:150], k=200):
        changed = draw.choice([0, 0.02, 0.1, 0.25])
        texts.append(" ".join("other" if draw.random() < changed else w for w in text.split()))
    assert len(assert_as_twin(texts, threshold)) > 30


@pytest.mark.parametrize(("threshold", "ending"), [(1, ""), (0.99, " again")])
def test_a_shared_template_hides_no_pair(threshold, ending):
    template = " ".join(f"t{word}" for word in range(200))
    texts = [f"{template} a{row} b{row}{end}" for end in ("", ending) for row in range(1000)]
    groups = assert_as_twin(texts, threshold)
    assert [group.ids for group in groups] == [[f"{row}", f"{row + 1000}"] for row in range(1000)]


def test_small_steps_do_not_chain_unlike_texts():
    texts = [" ".join(f"w{word}" for word in range(start, start + 10)) for start in range(40)]
    assert {len(group.ids) for group in assert_as_twin(texts, 0.8)} == {2}


def test_documents_without_words_are_in_no_group():
    with pytest.warns(TrainingWarning, match="without a word"):
        model = words_index(["?", "red hat", "!", "red hat", "?"])
    assert model.duplicates(0.5).data == [(["1", "3"], 1)]


def test_thousands_of_copies_are_one_group():
    [group] = words_index(["the same old text"] * 20_000).duplicates().data
    assert (len(group.ids), group.score) == (20_000, 1)
