import lzma
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from wordkiln.words.train.evaluation.analogies import score_analogies
from wordkiln.words.train.evaluation.lexicon import Lexicon
from wordkiln.words.train.evaluation.pairs import score_pairs
from wordkiln.words.train.evaluation.questions import read_analogies, read_pairs


def assert_agrees_on_analogies(keyed, path, top_words, ignore_case=True):
    lexicon = Lexicon(
        keyed.index_to_key, keyed.vectors, top_words=top_words, ignore_case=ignore_case
    )
    score = score_analogies(lexicon, read_analogies(path.read_text("utf-8")))
    accuracy, sections = keyed.evaluate_word_analogies(path, top_words, ignore_case)
    assert 0 < accuracy < 1
    assert score["accuracy"] == accuracy
    assert {name: (s["correct"], s["covered"]) for name, s in score["sections"].items()} == {
        s["section"]: (len(s["correct"]), len(s["correct"] + s["incorrect"])) for s in sections[:-1]
    }


def assert_agrees_on_pairs(keyed, path, top_words, ignore_case=True):
    lexicon = Lexicon(
        keyed.index_to_key, keyed.vectors, top_words=top_words, ignore_case=ignore_case
    )
    score = score_pairs(lexicon, read_pairs(path.read_text("utf-8")))
    pearson, spearman, unknown = keyed.evaluate_word_pairs(
        path, restrict_vocab=top_words, case_insensitive=ignore_case
    )
    assert score["spearman"] == pytest.approx(spearman[0], abs=1e-4)
    assert score["pearson"] == pytest.approx(pearson[0], abs=1e-5)
    assert score["coverage"] == pytest.approx(1 - unknown / 100)


@pytest.mark.parametrize("ignore_case", [True, False])
def test_scores_equal_gensims_where_words_differ_only_in_case(tmp_path, ignore_case):
    random = np.random.default_rng(1)
    words = [f"{case}{side}{n}" for n in range(150) for side in "xy" for case in "wW"]
    meanings = random.normal(size=(150, 1, 1, 12)) + random.normal(size=(1, 2, 1, 12))
    keyed = KeyedVectors(12)
    keyed.add_vectors(words, (meanings + random.normal(0, 0.4, (150, 2, 2, 12))).reshape(-1, 12))
    drawn = [random.choice(160, 2, replace=False) for _ in range(400)]
    questions = [f"wx{i} Wy{i} Wx{j} wy{j}\n" for i, j in drawn]
    analogies, pairs = tmp_path / "analogies.txt", tmp_path / "pairs.txt"
    analogies.write_text("".join([": one\n", *questions[:100], ": two\n", *questions[100:]]))
    pairs.write_text("".join(f"Wx{i}\twy{j}\t{random.integers(5)}\n" for i, j in drawn))

    assert_agrees_on_analogies(keyed, analogies, 560, ignore_case)
    assert_agrees_on_pairs(keyed, pairs, 560, ignore_case)


def test_scores_equal_gensims_on_glove(shared_data):
    with lzma.open(shared_data / "glove-20k-100d.txt.xz", "rt", encoding="utf-8") as file:
        rows = [next(file).split(" ") for _ in range(4000)]
    keyed = KeyedVectors(100)
    keyed.add_vectors([row[0] for row in rows], np.array([row[1:] for row in rows], np.float32))
    assert_agrees_on_analogies(keyed, shared_data / "eval/questions-words.txt", 3500)
    assert_agrees_on_pairs(keyed, shared_data / "eval/wordsim353.txt", 3500)
    assert_agrees_on_pairs(keyed, shared_data / "eval/simlex999.txt", 3500)


@pytest.mark.parametrize(("name", "total"), [("wordsim353.tsv", 353), ("simlex999.txt", 999)])
def test_gensims_copies_of_the_pair_files_read_whole(name, total):
    rated = read_pairs(Path(datapath(name)).read_text("utf-8"))
    assert (len(rated.pairs), rated.skipped) == (total, [])


def test_a_vector_of_zeros_is_neither_known_nor_an_answer():
    vectors = np.array([[1, 0], [0, 1], [1, 0.1], [0, 0], [0, -1]], np.float32)
    lexicon = Lexicon(["a", "b", "c", "zero", "far"], vectors)
    score = score_analogies(lexicon, read_analogies(": s\na b c far\na b c zero\n"))
    assert (score["accuracy"], score["coverage"]) == (1.0, 0.5)


def test_a_collapsed_model_does_not_win_by_ties():
    lexicon = Lexicon(list("uvwxyz"), np.ones((6, 4), np.float32))
    assert score_analogies(lexicon, read_analogies("u v w y\nu v w z\n"))["accuracy"] == 0
    assert score_pairs(lexicon, read_pairs("u v 1\nw x 2\n"))["spearman"] is None


def test_with_no_known_word_the_figures_are_null():
    lexicon = Lexicon(["one"], np.ones((1, 2), np.float32))
    analogies = score_analogies(lexicon, read_analogies("u v w x"))
    pairs = score_pairs(lexicon, read_pairs("u v 1"))
    assert (analogies["accuracy"], analogies["coverage"]) == (None, 0)
    assert (pairs["spearman"], pairs["pearson"], pairs["coverage"]) == (None, None, 0)
