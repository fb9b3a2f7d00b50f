import gzip
import hashlib

import pytest

from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.training.evaluation.files import MAX_FILE_BYTES

VECTORS = "man 1 0 0\nwoman 0 1 0\nking 1 0 1\nqueen 0 1 1\nnew_york -1 0 0\n"
QUESTIONS = b": royal\nMan Woman King Queen\nman woman king new_york\n: other\nman woman boy girl\n"
PAIRS = "man,king,9\nking,queen,5\nman,woman,1\nman,米饭,3\n"


def test_a_jobs_scores_are_stored_with_its_version(build_model):
    uploads = {"q.txt": QUESTIONS, "p.gz": gzip.compress(PAIRS.encode())}
    evaluation = {"analogies": ["q.txt"], "pairs": ["p.gz"]}
    version = build_model(VECTORS, "import", uploads=uploads, evaluation=evaluation)
    scores = version.manifest.metrics["evaluation"]
    assert scores["q.txt"] == {
        "kind": "analogies",
        "sha256": hashlib.sha256(QUESTIONS).hexdigest(),
        "top_words": 300_000,
        "ignore_case": True,
        **{"accuracy": 0.5, "correct": 1, "coverage": 2 / 3, "covered": 2, "total": 3},
        "sections": {
            "royal": {"accuracy": 0.5, "correct": 1, "coverage": 1, "covered": 2, "total": 2},
            "other": {"accuracy": None, "correct": 0, "coverage": 0, "covered": 0, "total": 1},
        },
    }
    assert (scores["p.gz"]["spearman"], scores["p.gz"]["coverage"]) == (pytest.approx(1), 0.75)


def test_a_phrase_is_found_as_a_query_would_find_it(build_model):
    uploads = {"p": "New York,man,1\nking,queen,2\n"}
    version = build_model(VECTORS, "import", uploads=uploads, evaluation={"pairs": ["p"]})
    assert version.manifest.metrics["evaluation"]["p"]["coverage"] == 1


def test_skipped_lines_and_an_empty_score_are_warned_of(build_model):
    monitor, uploads = Monitor(), {"p": "cat,dog,1\ncat,eel,2\ncat,n/a\n"}
    build_model(VECTORS, "import", uploads=uploads, evaluation={"pairs": ["p"]}, monitor=monitor)
    assert monitor.warnings == [
        "p: skipped 1 line(s) that do not hold pairs; the first is line 3.",
        "p gave no score: every row has a word that is unknown.",
    ]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(build_model, encoding):
    uploads = {"p": PAIRS.encode(encoding)}
    with pytest.raises(InvalidInput, match=r"position \d+.*evaluation\.encoding"):
        build_model(VECTORS, "import", uploads=uploads, evaluation={"pairs": ["p"]})
    evaluation = {"pairs": ["p"], "encoding": encoding}
    version = build_model(VECTORS, "import", uploads=uploads, evaluation=evaluation)
    assert version.manifest.metrics["evaluation"]["p"]["total"] == 4


def test_a_faulty_file_fails_the_job_before_the_corpus_is_read(build_model):
    with pytest.raises(InvalidInput, match="p cannot be read as analogies"):
        build_model("", uploads={"p": PAIRS}, evaluation={"analogies": ["p"]})


def test_a_file_past_the_limit_is_refused(build_model):
    uploads = {"p": gzip.compress(bytes(MAX_FILE_BYTES + 1), 1)}
    with pytest.raises(TooLarge, match="32 MB"):
        build_model(VECTORS, "import", uploads=uploads, evaluation={"pairs": ["p"]})
