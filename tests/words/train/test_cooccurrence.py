import io
import resource

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.words.train.topics import topic_text, topics_are_apart
from wordkiln.words.train.glove.counting import Counter, Runs
from wordkiln.words.train.kernels.cooccurrence import ONE


def entries_of(ids, counter):
    runs = Runs(counter, io.BytesIO())
    for shard in counter.shards(ids):
        runs.append(counter.count(shard))
    return np.concatenate([runs.stripe(stripe) for stripe in range(counter.stripes)])


def matrix_of(entries, size):
    rows, columns = entries[:, 0] >> 32, entries[:, 0] & 0xFFFFFFFF
    matrix = np.zeros((size, size))
    matrix[rows, columns] = matrix[columns, rows] = entries[:, 1] / ONE
    return matrix


@given(
    ids=st.lists(st.integers(-1, 7), min_size=1, max_size=80),
    window=st.integers(1, 12),
    stripes=st.integers(1, 4),
    task_entries=st.integers(1, 60),
)
def test_counts_are_sums_of_inverse_distances_however_the_text_is_sharded(
    ids, window, stripes, task_entries
):
    expected = np.zeros((8, 8))
    for at, word in enumerate(ids):
        for distance, other in enumerate(ids[at + 1 : at + 1 + window], 1):
            if word < 0 or other < 0:
                break
            expected[word, other] += 1 / distance
            expected[other, word] += 1 / distance
    text = np.array(ids, np.int32)
    whole = entries_of(text, Counter(window, 8, stripes, 10**6))
    np.testing.assert_allclose(matrix_of(whole, 8), expected, rtol=1e-6)
    assert np.array_equal(entries_of(text, Counter(window, 8, stripes, task_entries)), whole)


def test_hundreds_of_spilled_runs_need_few_open_files_and_change_nothing(build_model, wikipedia):
    text, params = wikipedia(3000), {"epochs": 1, "threads": 1}  # 1 MB makes 170 runs of this.
    roomy = build_model(text, "glove", params=params)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 64, limits[1]))
    try:
        spilled = build_model(text, "glove", params=params | {"memory_mb": 1})
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert spilled.manifest.files == roomy.manifest.files


def test_glove_learns_the_topics_and_publishes_word_plus_context(build_model):
    # GloVe sees only pairs that occur, so every topic must meet the others now and then.
    mixed = topic_text().replace("\n", " ")
    version = build_model(mixed, "glove", params={"window": 2})
    assert topics_are_apart(version)
    assert version.manifest.metrics["loss"] < 0.01


def test_probability_ratios_tell_what_a_word_is_tied_to(wikipedia):
    words = ["king", "river", "throne", "queen", "valley", "water", "in", "and", "from"]
    numbers, other = {word: number for number, word in enumerate(words)}, len(words)
    lines = wikipedia(60_000).splitlines()
    ids = [n for line in lines for n in (*(numbers.get(w, other) for w in line.split()), -1)]
    counter = Counter(window=10, size=other + 1, stripes=1, task_entries=10**7)
    king, river = matrix_of(entries_of(np.array(ids, np.int32), counter), other + 1)[:2] + 0.1
    ratio = dict(zip(words, (king / king.sum()) / (river / river.sum()), strict=False))
    assert min(ratio["throne"], ratio["queen"]) > 5
    assert max(ratio["valley"], ratio["water"]) < 1 / 5
    assert np.log2([ratio["in"], ratio["and"], ratio["from"]]) == pytest.approx([0] * 3, abs=1)
