import csv
import io
import lzma

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

import wordkiln
from wordkiln.core.context import Monitor
from wordkiln.core.specs.evaluation import GateSpec
from wordkiln.errors import InvalidInput
from wordkiln.registry import parse_job
from wordkiln.training.evaluation.gate import held_back

VECTORS = "cat 1 0 0\ndog 1 1 0\nfish 0 1 1\nbird 0 0 1\n猫 1 0 1\n"
ROWS = [
    ["#1 cat", "A cat, and a dog.", "4.5"],
    [': the "dog"', "fish; bird", "2"],
    ["cat", "bird", "0"],
    ["猫", "cat | fish", "2"],
    ["no known word", "cat", "1"],
]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def score(build_model):
    def score(content, vectors=VECTORS, **fields):
        evaluation = {"sentence_pairs": ["s"]}
        uploads = {"s": content}
        version = build_model(vectors, "import", uploads=uploads, evaluation=evaluation, **fields)
        return version.manifest.metrics["evaluation"]["s"] | {"sha256": ""}

    return score


def test_every_pair_counts_and_correlations_are_scipys(score, build_model):
    model = wordkiln.Model(build_model(VECTORS, "import"))
    first, second, ratings = zip(*ROWS, strict=True)
    cosines = (model.embed(first, normalize=True) * model.embed(second, normalize=True)).sum(axis=1)
    cosines[-1] = 0  # A text with no known word is like no other.
    ratings = np.array(ratings, float)
    assert score(saved(ROWS)) == {
        "kind": "sentence_pairs",
        "sha256": "",
        "spearman": pytest.approx(spearmanr(ratings, cosines)[0]),
        "pearson": pytest.approx(pearsonr(ratings, cosines)[0], abs=1e-5),
        **{"coverage": 0.8, "covered": 4, "total": 5},
    }


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + saved(ROWS, delimiter="\t") + "\r\n\r\n",
        saved([[*row[:2], row[2].replace(".", ",")] for row in ROWS], delimiter=";"),
        saved([["Sentence 1", "Sentence 2", "Score"], *ROWS]),
        saved([["My pairs"], ["id", "label", "text_b", "text_a"], *([7, *r[::-1]] for r in ROWS)]),
        saved([["句子1", "句子2", "分数"], *ROWS]),
        saved([["question", "answer", "relevance"], *ROWS]),
        saved([[row[0].replace(" ", "\n"), *row[1:]] for row in ROWS]),
    ],
    ids=["tabs", "semicolons", "header", "title", "chinese", "other header", "line breaks"],
)
def test_a_file_scores_the_same_however_it_was_saved(score, content):
    monitor = Monitor()
    assert score(content, monitor=monitor) == score(saved(ROWS))
    assert not monitor.warnings


def test_a_file_with_no_ratings_fails_and_a_stray_line_is_warned_of(score):
    with pytest.raises(InvalidInput, match=r"s cannot be read.*two texts and a rating; line 3"):
        score(saved(row[:2] for row in ROWS))
    monitor = Monitor()
    assert score("eel,ant,1\neel,bee,2\nant,bee,n/a\n", monitor=monitor)["spearman"] is None
    assert monitor.warnings == [
        "s: skipped 1 line(s) that do not hold two texts and a rating; the first is line 3.",
        "s gave no score: every row has a text with no known word.",
    ]


def test_a_gate_holds_back_vectors_that_agree_less(score):
    good, bad = (
        {"evaluation": {"s": score(saved(ROWS), vectors)}}
        for vectors in (VECTORS, VECTORS.replace("bird 0 0 1", "bird 1 0 0"))
    )
    job = {"model": "m", "algorithm": "contrastive", "files": ["f"]}
    job |= {"evaluation": {"sentence_pairs": ["s"]}}
    gate = parse_job(job | {"gate": {"metrics": ["spearman"]}}).gate
    assert held_back(gate, bad, good).startswith("spearman on s fell")
    assert held_back(GateSpec(), good, bad) is None
    with pytest.raises(InvalidInput, match="accuracy needs a file"):
        parse_job(job | {"gate": {"metrics": ["accuracy"]}})


def test_a_tfidf_model_scores_as_scikit_learns_does_on_sts_b(shared_data):
    path = shared_data / "tasks/stsb/en-dev.csv.xz"
    with lzma.open(path, "rt", encoding="utf-8", newline="") as file:
        first, second, ratings = zip(*csv.reader(file), strict=True)
    peer = TfidfVectorizer().fit(first + second)
    cosines = peer.transform(first).multiply(peer.transform(second)).sum(axis=1).A1
    model = wordkiln.train(
        first + second, "tfidf", text={"tokenizer": "pattern"}, evaluation={"sentence_pairs": path}
    )
    score = model.info()["metrics"]["evaluation"][path.name]
    assert score["total"] == 1500
    assert score["spearman"] == pytest.approx(spearmanr(np.double(ratings), cosines)[0], abs=1e-4)
