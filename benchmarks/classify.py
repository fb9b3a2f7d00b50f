"""The classifier with its defaults, against scikit-learn's linear SVM and fastText.

Each side learns from a set's training rows and is scored on its test rows, on which no default was
chosen. The SVM is `LinearSVC` on sublinear tf-idf of words, word pairs and character n-grams within
words: 2 to 5 characters for English, and 1 to 3 beside jieba's words for Chinese. fastText gets
lower-case text with its punctuation set apart and Chinese split into characters, which suits it
better than jieba's words. It tunes itself for a minute on a tenth of the training rows, and then
trains on all of them with the settings that it found. That last run is its training time.

Our training time is the whole of `wordkiln.train` on the CSV file, with the held-out report and the
calibration, and is the best of three, as is fastText's. The SVM starts from texts in memory, and
cannot use a second core. Predictions are for all test rows in one call, on one thread, and are the
best of five. Ours start from the raw texts, and fastText's from texts that are already tokenised.

For ten examples a class, the vectors are distilled from all-MiniLM-L6-v2 on the training texts,
without their labels. Calibration error is over 15 equal bins of the best label's probability.
"""

import csv
import lzma
import os
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import fasttext
import numpy as np
import regex
import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import wordkiln
from benchmarks.harness import Bench, Figure, timed
from wordkiln import Model

_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
_SVM, _FASTTEXT = "scikit-learn's SVM", "fastText, tuned"
_TUNED = ("lr", "dim", "epoch", "wordNgrams", "minn", "maxn", "bucket")
_TOKEN = regex.compile(r"\p{Han}|[^\W\p{Han}]+(?:'\w+)?|\S")
_BINS, _DRAWS, _EXAMPLES = 15, 5, 10

Rows = Sequence[Sequence[str]]
"""Each is a text and its label."""


@dataclass(frozen=True)
class Task:
    name: str
    train: Rows
    test: Rows
    is_chinese: bool

    @property
    def texts(self) -> list[str]:
        return [text for text, _ in self.test]

    def right(self, labels: Sequence[str | None]) -> Any:
        return np.array([found == row[1] for found, row in zip(labels, self.test, strict=True)])

    def accuracy(self, labels: Sequence[str | None]) -> float:
        return float(100 * self.right(labels).mean())


def run(bench: Bench) -> Iterator[Figure]:
    banking = _task(bench, "banking77", "Banking77", is_chinese=False)
    for task in banking, _task(bench, "thucnews", "THUCNews", is_chinese=True):
        yield from _all_rows(bench, task)
    yield _few_rows(bench, banking)


def _all_rows(bench: Bench, task: Task) -> Iterator[Figure]:
    seconds, model = _best_of(3, lambda: _train(bench, _as_csv(bench, task)))
    per_call, found = _best_of(5, lambda texts=task.texts: model.classify(texts))
    accuracy = task.accuracy(_labels(found))
    svm_seconds, svm = timed(lambda: _svm(task.train, task.is_chinese))
    svm_labels = svm.predict(task.texts)

    # On few threads fastText leaves part of its matrix as it found it, and then may fail with NaN.
    # This setting gives a new process zeroed pages for every large allocation.
    with (
        patch.dict(os.environ, MALLOC_MMAP_THRESHOLD_="65536"),
        ProcessPoolExecutor(1, get_context("spawn")) as process,
    ):
        peer = process.submit(_fasttext, bench, task).result()
    settings, peer_seconds, peer_per_call, names, chances = peer
    peer_labels = [name.removeprefix("__label__") for [name] in names]
    chosen = ", ".join(f"{name} {settings[name]:g}" for name in _TUNED)

    work = f"Classifying {task.name}"
    yield Figure(f"{work}: accuracy", _SVM, accuracy, task.accuracy(svm_labels), "%", True)
    yield Figure(
        f"{work}: accuracy", _FASTTEXT, accuracy, task.accuracy(peer_labels), "%", True, chosen
    )
    yield Figure(f"{work}: training", _SVM, seconds, svm_seconds)
    yield Figure(f"{work}: training", _FASTTEXT, seconds, peer_seconds)
    speeds = len(task.test) / per_call, len(task.test) / peer_per_call
    yield Figure(f"{work}: predicting in process", _FASTTEXT, *speeds, "texts/s", True)
    ours = [each[0].probability if each else 0 for each in found]
    error = _calibration_error(ours, task.right(_labels(found)))
    theirs = _calibration_error(np.ravel(chances), task.right(peer_labels))
    yield Figure(f"{work}: calibration error", _FASTTEXT, error, theirs, "ECE")


def _few_rows(bench: Bench, task: Task) -> Figure:
    params: dict[str, Any] = {"teacher": _TEACHER, "threads": bench.threads}
    if bench.lines:
        params["teacher_words"] = bench.lines
    texts = [text for text, _ in task.train]
    vectors = wordkiln.train(texts, "distill", params=params, progress=False)
    scores = []
    for draw in range(_DRAWS):
        shuffled = random.Random(draw).sample(task.train, len(task.train))
        labels = sorted({label for _, label in shuffled})
        by_label = ([row for row in shuffled if row[1] == label] for label in labels)
        rows = [row for own in by_label for row in own[:_EXAMPLES]]
        file = _as_csv(bench, Task(f"draw {draw}", rows, [], False))
        models = _train(bench, file, vectors=vectors), _train(bench, file)
        found = [_labels(model.classify(task.texts)) for model in models]
        found.append(_svm(rows, task.is_chinese).predict(task.texts))
        scores.append(list(map(task.accuracy, found)))
    ours, plain, theirs = np.mean(scores, axis=0).tolist()
    note = f"{ours - theirs:+.1f} points; {plain:.1f}% without vectors"
    work = f"Classifying {task.name}: ten examples a class, with distilled vectors"
    return Figure(work, _SVM, ours, theirs, "%", True, note)


def _task(bench: Bench, folder: str, name: str, is_chinese: bool) -> Task:
    parts = []
    for part in ("train", "test"):
        with lzma.open(bench.data / "tasks" / folder / f"{part}.csv.xz", "rt", newline="") as file:
            rows = list(csv.reader(file))[1:]
        parts.append(rows[:: max(1, len(rows) // (bench.lines or len(rows)))])
    return Task(name, parts[0], parts[1], is_chinese)


def _as_csv(bench: Bench, task: Task) -> Path:
    path = bench.scratch / f"{task.name}.csv"
    if not path.exists():
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *task.train])
    return path


def _train(bench: Bench, file: Path, **params: Any) -> Model:
    params["threads"] = bench.threads
    return wordkiln.train(algorithm="classifier", files=[file], params=params, progress=False)


def _labels(answers: list[list[wordkiln.Prediction]]) -> list[str | None]:
    return [found[0].label if found else None for found in answers]


def _svm(rows: Rows, is_chinese: bool) -> Any:
    segmenter = {"tokenizer": rjieba.cut, "token_pattern": None} if is_chinese else {}
    lengths = (1, 3) if is_chinese else (2, 5)
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, **segmenter),
        TfidfVectorizer(analyzer="char_wb", ngram_range=lengths, sublinear_tf=True),
    )
    return make_pipeline(features, LinearSVC()).fit(*zip(*rows, strict=True))


def _fasttext(bench: Bench, task: Task) -> tuple[dict[str, Any], float, float, Any, Any]:
    """Return fastText's settings, training and prediction times, labels and probabilities."""
    settings, file = _tune_fasttext(bench, task), _as_fasttext(bench, task.train, "train")
    seconds, model = _best_of(3, lambda: fasttext.train_supervised(file, **settings))
    tokenized = list(map(_tokenize, task.texts))
    per_call, (names, chances) = _best_of(5, lambda: model.predict(tokenized))
    return settings, seconds, per_call, names, chances


def _tune_fasttext(bench: Bench, task: Task) -> dict[str, Any]:
    rows = random.Random(0).sample(task.train, len(task.train))
    common = {"thread": bench.threads, "verbose": 0}
    tuned = fasttext.train_supervised(
        _as_fasttext(bench, rows[len(rows) // 10 :], "fit"),
        autotuneValidationFile=_as_fasttext(bench, rows[: len(rows) // 10], "tune"),
        autotuneDuration=10 if bench.lines else 60,
        **common,
    ).f.getArgs()
    return common | {name: getattr(tuned, name) for name in _TUNED}


def _as_fasttext(bench: Bench, rows: Rows, name: str) -> str:
    """Write the rows shuffled, since fastText reads in order and Banking77 is sorted by label."""
    lines = [f"__label__{label} {_tokenize(text)}\n" for text, label in rows]
    random.Random(0).shuffle(lines)
    (path := bench.scratch / f"{name}.txt").write_text("".join(lines), "utf-8")
    return str(path)


def _tokenize(text: str) -> str:
    return " ".join(_TOKEN.findall(text.lower()))


def _best_of(runs: int, work: Callable[..., Any]) -> tuple[float, Any]:
    """Return the shortest time and the last result."""
    times, result = [], None
    for _ in range(runs):
        del result
        seconds, result = timed(work)
        times.append(seconds)
    return min(times), result


def _calibration_error(chances: Any, right: Any) -> float:
    bins = np.minimum(np.multiply(chances, _BINS), _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, np.subtract(chances, right))).sum() / len(right))
