import pickle
import tracemalloc
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.uploads import prepared, small_blocks, spelled, uploaded
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput
from wordkiln.readers import decoding
from wordkiln.training.corpus import collocations, id_text, pruning, reading
from wordkiln.training.corpus.prepare import prepare_corpus

WORDS = ["a", "B", "cc", "a_b", "c++", "don't", "3.5", "e\u0301", "ΟΔΟΣ", "北京大学", "的", "!"]
WORDS += ["cats", "cat", "a,"]
LINES = st.lists(st.lists(st.sampled_from(WORDS), max_size=40).map(" ".join), max_size=8)
TEXT_SPECS = st.fixed_dictionaries(
    {"tokenizer": st.sampled_from(["auto", "fine", "whitespace", "pattern", "tokens"])},
    optional={
        "lowercase": st.booleans(),
        "strip_accents": st.booleans(),
        "stem": st.just("english"),
        "stop_words": st.sampled_from([["cc"], "chinese"]),
        "user_words": st.just(["c++", "a cc"]),
        "phrases": st.fixed_dictionaries(
            {"passes": st.integers(1, 3), "delta": st.integers(0, 1), "threshold": st.just(0.5)}
        ),
    },
)


@given(LINES, TEXT_SPECS, st.integers(1, 4), st.sampled_from([60, 10_000]))
def test_the_corpus_is_each_document_tokenised_however_it_is_shared_out(
    lines, text, threads, block_chars
):
    lines = [*lines, "zz zz zz"]
    with small_blocks(block_chars), patch.object(collocations, "SHARD_WORDS", 16):
        corpus = prepared("\n".join(lines), text=text, threads=threads)
    tokens = [found for found in map(corpus.pipeline.tokenize, lines) if found]
    assert spelled(corpus) == tokens
    counts = Counter(word for document in tokens for word in document)
    assert corpus.words == sorted(counts, key=lambda word: (-counts[word], word))
    assert corpus.counts.tolist() == [counts[word] for word in corpus.words]
    frequencies = [sum(word in document for document in tokens) for word in corpus.words]
    assert corpus.document_frequencies.tolist() == frequencies
    assert corpus.documents == len(tokens)


def test_chinese_on_one_line_is_parted_only_where_its_words_cannot_change():
    line = "我来到北京清华大学，学习研究生命起源。他说、" * 50
    with small_blocks(40):
        corpus = prepared(line)
    assert spelled(corpus) == [corpus.pipeline.tokenize(line)]


def test_the_end_of_a_very_long_line_is_kept():
    filler = " ".join(f"w{number}" for number in range(10_000))
    corpus = prepared(filler + " p q" * 100, min_count=5)
    assert spelled(corpus) == [["p", "q"] * 100]


@pytest.mark.parametrize("unit", ["some plain words ", "北京大学的学生。", "没有标点的长句"])
def test_memory_does_not_grow_with_a_corpus_on_one_line(unit, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_CHARS", 4096)
    monkeypatch.setattr(decoding, "_CHUNK_BYTES", 4096)
    monkeypatch.setattr(id_text, "_CHUNK_IDS", 4096)
    prepared(unit * 2000)
    line = unit * (1_000_000 // len(unit))
    with uploaded(line) as (job, context):
        tracemalloc.start()
        try:
            prepare_corpus(job, context, min_count=1, max_vocab=None, threads=1)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < len(line.encode()) / 2


def test_max_vocab_keeps_the_most_frequent_and_breaks_ties_by_word():
    corpus = prepared("z z z d c b b\nd c a", max_vocab=3)
    assert spelled(corpus) == [["z", "z", "z", "c", "b", "b"], ["c"]]
    assert corpus.words == ["z", "b", "c"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, r"No words were found in corpus\.txt: the text is empty"),
        ("the a", {"text": {"stop_words": "english"}}, "stop_words"),
        ("a b", {"text": {"tokenizer": "pattern"}}, "token_pattern"),
        ("", {"text": {"phrases": {}}}, "No words"),
        ("a b a", {"min_count": 3}, r"min_count \(3\): the highest count is 2"),
    ],
)
def test_a_corpus_with_no_words_left_names_the_cause(content, options, message):
    with pytest.raises(InvalidInput, match=message):
        prepared(content, **options)


def test_known_words_come_first_and_stay_whatever_their_counts():
    corpus = prepared("b c c c d d e", known=["a", "b"], min_count=2, max_vocab=3)
    assert corpus.words == ["a", "b", "c"]
    assert corpus.counts.tolist() == [0, 1, 3]


def test_a_token_finds_a_known_word_in_another_case_only_if_it_has_no_exact_match():
    corpus = prepared("Tea milk milk", known=["Tea", "TEA", "Milk", "milk"])
    assert spelled(corpus) == [["Tea", "milk", "milk"]]


def test_more_words_than_memory_holds_gives_a_warning_and_keeps_the_frequent(monkeypatch):
    monkeypatch.setattr(pruning, "counting_memory", lambda: 5000)
    with small_blocks(200):
        text = "".join(f"often rare{number}\n" for number in range(1000))
        corpus = prepared(text, min_count=2, monitor=(monitor := Monitor()))
    assert spelled(corpus) == [["often"]] * 1000
    assert "approximate" in monitor.warnings[0]


def test_progress_rises_and_the_monitor_can_stop_the_reading():
    class Impatient(Monitor):
        def report(self, progress, snapshot=None):
            fractions.append(progress.fraction)
            if len(fractions) == 20:
                raise InterruptedError

    fractions = []
    with small_blocks(50), pytest.raises(InterruptedError):
        prepared({f"{number}.txt": "a b c\n" * 20 for number in range(50)}, monitor=Impatient())
    assert fractions == sorted(fractions)
    assert 0 < fractions[-1] < 1


def test_stages_give_the_same_result_when_their_work_is_sent_elsewhere():
    def sent(value):
        buffers = []
        message = pickle.dumps(value, 5, buffer_callback=buffers.append)
        return pickle.loads(message, buffers=[bytes(buffer) for buffer in buffers])

    def elsewhere(function, shards):
        return (sent(sent(function)(sent(shard))) for shard in shards)

    content = "the red oak in c++\n" * 20
    text = {"phrases": {}, "stop_words": "english", "user_words": ["c++"]}
    local, remote = prepared(content, text=text), prepared(content, text=text, mapper=elsewhere)
    assert local.words == remote.words == ["c++", "red_oak"]
    assert np.array_equal(local.ids, remote.ids)


@pytest.mark.parametrize("keep_empty", [False, True])
@pytest.mark.parametrize("ending", ["", "a b " * 900])
def test_threads_that_each_encode_a_part_give_what_one_does(ending, keep_empty, monkeypatch):
    text = "".join(f"a b {'c ' * (n % 3)}\n\n" + f"rare{n}\n" * (n % 50 == 0) for n in range(400))
    with uploaded(text + ending) as (job, context):
        settings = {"min_count": 2, "max_vocab": None, "keep_empty": keep_empty}
        one = prepare_corpus(job, context, threads=1, **settings)
        monkeypatch.setattr(id_text, "_CHUNK_IDS", 7)
        many = prepare_corpus(job, context, threads=5, **settings)
        assert one.documents == many.documents
        for name in ("ids", "counts", "document_frequencies"):
            assert getattr(one, name).tolist() == getattr(many, name).tolist()
