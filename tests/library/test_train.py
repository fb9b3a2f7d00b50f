"""`wordkiln.train`, on what a notebook has in memory."""

import os
import pty
import signal
import subprocess
import sys
import tempfile

import nbclient
import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest

import wordkiln
from tests.harness.processes import DEADLINE
from tests.harness.texts import TINY, corpus
from wordkiln.errors import InvalidInput, TrainingWarning

TEXTS = corpus().decode().splitlines()
PARAMS = TINY | {"sample": 0}
FORMS = {
    "generator": lambda: {"texts": (text for text in TEXTS)},
    "pandas": lambda: {"texts": pd.Series(TEXTS, index=range(len(TEXTS), 0, -1))},
    "polars": lambda: {"texts": pl.Series(TEXTS)},
    "numpy": lambda: {"texts": np.array(TEXTS)},
    "token lists": lambda: {"texts": [text.split() for text in TEXTS]},
    "polars lists": lambda: {"texts": pl.Series(TEXTS).str.split(" ")},
    "records": lambda: {
        "texts": [{"body": text, "at": pd.Timestamp(0), "n": np.int8(1)} for text in TEXTS],
        "read": {"field": "body"},
    },
}


@pytest.fixture(scope="module")
def expected():
    return wordkiln.train(TEXTS, params=PARAMS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_texts_gives_the_same_vectors(expected, form):
    model = wordkiln.train(**FORMS[form](), params=PARAMS)
    assert list(model) == list(expected)
    np.testing.assert_array_equal(model[list(model)], expected[list(model)])


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("word2vec", PARAMS),
        ("fasttext", PARAMS),
        ("glove", TINY),
        ("nnlm", TINY | {"held_out": 0}),
        ("tfidf", {}),
    ],
)
def test_a_server_and_this_process_write_the_same_bytes(client, tmp_path, algorithm, params):
    (tmp_path / "corpus.txt").write_text("\n".join(TEXTS))
    job = client.train(f"same-{algorithm}", tmp_path / "corpus.txt", algorithm, params=params)
    theirs = client.pull(job.ref, tmp_path / "theirs")._version.manifest
    ours = wordkiln.load(wordkiln.train(TEXTS, algorithm, params=params).save(tmp_path / "ours"))
    assert (ours._version.manifest.files, ours.info()["metrics"]) == (theirs.files, theirs.metrics)


def test_the_client_trains_on_texts_and_leaves_no_upload(client, expected):
    job = client.train("from-texts", texts=pd.Series(TEXTS), params=PARAMS)
    np.testing.assert_array_equal(client.model(job.ref)["w1"], expected["w1"])
    assert not [file for file in client.files() if file["name"].startswith("from-texts/")]


def test_token_lists_keep_their_tokens_as_written():
    model = wordkiln.train([["New York", "aB3", "Ab3", 7]] * 9, params=PARAMS)
    assert sorted(model) == ["7", "Ab3", "New York", "aB3"]


def test_a_tfidf_model_of_token_lists_is_asked_with_token_lists():
    model = wordkiln.train([["whole milk", "tea"], ["tea"]], "tfidf")
    assert model.tfidf_matrix([["whole milk"], []]).toarray().tolist() == [[0, 1], [0, 0]]


def test_tuples_of_two_texts_are_pairs_to_contrastive():
    pairs = list(zip(TEXTS, reversed(TEXTS), strict=True))
    records = [{"text": text, "answer": answer} for text, answer in pairs]
    options = {"algorithm": "contrastive", "params": {"threads": 1}}
    named = wordkiln.train(records, read={"pair_field": "answer"}, **options)
    np.testing.assert_array_equal(wordkiln.train(pairs, **options)["w1"], named["w1"])


@pytest.mark.parametrize("saved", [False, True])
def test_a_base_is_a_model_or_its_folder(expected, saved, tmp_path):
    base = expected.save(tmp_path / "base") if saved else expected
    tuned = wordkiln.train(["w1 novel w2"] * 9, base=base, params={"sample": 0, "freeze": True})
    assert list(tuned) == [*expected, "novel"]
    np.testing.assert_array_equal(tuned["w1"], expected["w1"])


def test_an_evaluation_names_local_files(tmp_path):
    (tmp_path / "pairs.txt").write_text("w1 w2 1\nw3 w4 2\nw5 nothing 3\nw6 w7 4\n")
    model = wordkiln.train(TEXTS, params=PARAMS, evaluation={"pairs": tmp_path / "pairs.txt"})
    assert model.info()["metrics"]["evaluation"]["pairs.txt"]["covered"] == 3


def test_a_jobs_warning_is_a_python_warning():
    with pytest.warns(TrainingWarning, match="No phrases were found") as caught:
        wordkiln.train(["a b"], "tfidf", text={"phrases": {}})
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({}, "give texts or files"),
        ({"texts": "corpus.txt"}, "use files="),
        ({"texts": pd.DataFrame({"text": TEXTS})}, "one column"),
        ({"texts": pl.DataFrame({"text": TEXTS})}, "one column"),
        ({"texts": {"a": "b"}}, "its values"),
        ({"texts": iter(())}, "only once"),
        ({"texts": ["a", None]}, r"texts\[1\] is None.*Drop it"),
        ({"texts": pd.Series(["a", None], dtype="string")}, r"texts\[1\] is <NA>.*Drop it"),
        ({"texts": [b"a"]}, "Decode it"),
        ({"texts": ["a", ["b"]]}, "one form"),
        ({"texts": ["a\ud800"]}, r"texts\[0\] cannot be stored"),
        ({"texts": ["a", "b"], "ids": [1]}, "ids ends after 1"),
        ({"texts": ["a", "b"], "labels": [1, 2]}, "uses no labels"),
        ({"texts": [("a", "b"), ("c",)], "algorithm": "contrastive"}, "lists, not tuples"),
        ({"texts": TEXTS, "files": "."}, "not both"),
        ({"files": TEXTS}, "go in texts="),
        ({"files": ["long " * 2000]}, "go in texts="),
        ({"texts": TEXTS, "dim": 8}, r"set params\.dim"),
        ({"texts": TEXTS, "params": {"vector_size": 8}}, r"set params\.dim"),
        ({"texts": TEXTS, "algorithm": "cbow"}, "architecture=cbow"),
        ({"texts": TEXTS, "engine": "ray"}, "needs a server"),
        ({"texts": TEXTS, "base": 3}, "a model in this process"),
    ],
)
def test_wrong_input_names_the_remedy(arguments, remedy):
    with pytest.raises(InvalidInput, match=remedy):
        wordkiln.train(**arguments)


def test_the_client_does_not_take_texts_for_paths(client):
    with pytest.raises(InvalidInput, match="go in texts="):
        client.train("mistaken", ["the king rules", "国王"])


def test_no_temporary_file_is_left_by_success_or_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model = wordkiln.train(TEXTS, params=PARAMS)
    with pytest.raises(InvalidInput, match="min_count"):
        wordkiln.train(TEXTS, params={"min_count": 10**6})
    assert not list(tmp_path.iterdir())
    assert len(model.neighbors("w1")) == 10


def test_a_terminal_shows_a_bar_and_ctrl_c_stops_the_job(tmp_path):
    script = (
        "import wordkiln; wordkiln.train(['a b c d'] * 50_000, "
        "params={'epochs': 10_000, 'sample': 0, 'dim': 8})"
    )
    ours, theirs = pty.openpty()
    variables = {"TMPDIR": str(tmp_path), "TERM": "xterm", "TTY_INTERACTIVE": "1"}
    process = subprocess.Popen(
        [sys.executable, "-c", script], stderr=theirs, env=os.environ | variables
    )
    os.close(theirs)
    with process, os.fdopen(ours, "rb", 0) as terminal:
        shown = b""
        while b"words/s, loss" not in shown:
            shown += terminal.read(4096)
        process.send_signal(signal.SIGINT)
        while b"KeyboardInterrupt" not in shown:
            shown += terminal.read(4096)
        assert process.wait(DEADLINE) == -signal.SIGINT
    assert "━".encode() in shown
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_notebook_shows_one_bar_that_ends_as_done(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")  # noqa: PTH120
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cell = nbformat.v4.new_code_cell('import wordkiln\nwordkiln.train(["a b", "b c"], "tfidf")')
    nbclient.execute(
        nbformat.v4.new_notebook(cells=[cell]), timeout=DEADLINE, startup_timeout=DEADLINE
    )
    bar, result = (output["data"] for output in cell["outputs"])
    assert "done" in bar["text/html"]
    assert "100%" in bar["text/html"]
    assert result["text/plain"] == "<Model model: terms, tfidf, length 3>"


UNTOUCHED = """
import csv, logging, multiprocessing, os, signal, sys, warnings
import numba, numpy

def state():
    return (
        numba.config.CACHE_DIR, csv.field_size_limit(), dict(os.environ), numpy.geterr(),
        numpy.random.get_state()[1].tobytes(), signal.getsignal(signal.SIGINT),
        logging.root.handlers[:], sys.meta_path[:1], sys.getswitchinterval(),
        multiprocessing.get_start_method(allow_none=True),
    )

before = state()
import wordkiln
assert wordkiln.errors.InvalidInput and wordkiln.__version__
model = wordkiln.train(files=sys.argv[1], params={"dim": 8, "min_count": 1, "sample": 0})
wordkiln.load(model.save(sys.argv[2])).neighbors("w1")
assert state() == before
assert not {"fastapi", "sqlalchemy", "httpx", "app", "trainer"} & sys.modules.keys()
"""


def test_training_changes_nothing_else_in_the_process_and_loads_no_server(tmp_path):
    (tmp_path / "texts.csv").write_text("\n".join(["text", *TEXTS, "w1 " * 100_000]))
    arguments = [tmp_path / "texts.csv", tmp_path / "saved"]
    subprocess.run([sys.executable, "-c", UNTOUCHED, *arguments], check=True)


def test_a_wait_for_the_compiler_is_shown_as_compiling(capsys, monkeypatch):
    import numba

    from wordkiln.tfidf.train import build as tfidf

    def build(job, context, build=tfidf.build):
        numba.njit(lambda: 1)()
        return build(job, context)

    monkeypatch.setattr(tfidf, "build", build)
    wordkiln.train(["a b"], "tfidf", progress=True)
    assert capsys.readouterr().err.startswith("compiling")
