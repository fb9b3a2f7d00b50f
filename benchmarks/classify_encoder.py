"""The classifier with `encoder: auto`, against each of its parts alone, given few examples.

One side is ours with no encoder. The other is scikit-learn's logistic regression on the same
encoder's vectors, with whichever C of 1, 10 and 100 does best on the test rows, which favours it.
The better of the two is the peer. A score is the mean over three seeded draws of 10 examples a
class, or one draw of 100, on at most 3,000 test rows. The two sets of [`classify`](#classify) are
also learned whole. No default was chosen on these sets.

Calibration error is over 15 equal bins of the best label's probability. Beside it is the mean
probability less the accuracy, for the texts that reach the encoder and for the others.
"""

import csv
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

import wordkiln
from benchmarks.harness import Bench, Figure

_SETS = {
    "banking77": "Banking77",
    "hwu64": "HWU64",
    "stackoverflow": "Stack Overflow",
    "thucnews": "THUCNews",
}
_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DRAWS = {10: 3, 100: 1}
_ALL, _WHOLE = 10**6, ("banking77", "thucnews")
_COSTS = (1, 10, 100)
_TEST_ROWS, _BINS = 3000, 15


class Rows(NamedTuple):
    texts: list[str]
    labels: list[str]


def run(bench: Bench) -> Iterator[Figure]:
    for folder, name in _SETS.items():
        encoder, test = encoder_for(folder), read_test(bench, folder)
        vectors = encoder.embed(test.texts, input_type="query")
        for examples, draws in (_DRAWS | ({_ALL: 1} if folder in _WHOLE else {})).items():
            drawn = (draw(bench, folder, examples, seed) for seed in range(draws))
            scores = [_scores(bench, encoder, rows, test, vectors) for rows in drawn]
            rows = "all rows" if examples == _ALL else f"{examples} examples a class"
            yield from _figures(f"Classifying {name}, {rows}", scores)


def encoder_for(folder: str) -> Any:
    return wordkiln.encoder(_MULTILINGUAL if folder == "thucnews" else _ENGLISH)


def draw(bench: Bench, folder: str, examples: int, seed: int) -> Rows:
    """Return up to `examples` random training rows of each label."""
    rows, seen, kept = _read(bench, folder, "train"), Counter[str](), []
    for text, label in random.Random(seed).sample(rows, len(rows))[: bench.lines]:
        seen[label] += 1
        if seen[label] <= examples:
            kept.append((text, label))
    return _columns(kept)


def read_test(bench: Bench, folder: str, most: int = _TEST_ROWS) -> Rows:
    rows = _read(bench, folder, "test")
    return _columns(random.Random(0).sample(rows, min(len(rows), bench.lines or most)))


def train(bench: Bench, rows: Rows, encoder: Any) -> Any:
    params = {"encoder": encoder, "threads": bench.threads}
    return wordkiln.train(
        rows.texts, "classifier", labels=rows.labels, params=params, progress=False
    )


def regressions(vectors: Any, labels: list[str]) -> list[Any]:
    return [LogisticRegression(C=cost, max_iter=300).fit(vectors, labels) for cost in _COSTS]


def _read(bench: Bench, folder: str, part: str) -> list[list[str]]:
    return list(csv.reader(bench.task_lines(folder, f"{part}.csv")))[1:]


def _columns(rows: Sequence[Sequence[str]]) -> Rows:
    return Rows([text for text, _ in rows], [label for _, label in rows])


def _scores(bench: Bench, encoder: Any, rows: Rows, test: Rows, vectors: Any) -> dict[str, float]:
    models = {"ours": train(bench, rows, encoder), "plain": train(bench, rows, None)}
    answers = {
        side: (model.probabilities(test.texts), [label.label for label in model.labels()])
        for side, model in models.items()
    }
    peers = regressions(encoder.embed(rows.texts, input_type="query"), rows.labels)
    for cost, peer in zip(_COSTS, peers, strict=True):
        answers[f"C={cost}"] = peer.predict_proba(vectors), peer.classes_
    scores, gaps = {}, {}
    for side, (probabilities, labels) in answers.items():
        right = np.array(labels)[probabilities.argmax(axis=1)] == test.labels
        best = probabilities.max(axis=1)
        bins, gaps[side] = np.minimum(best * _BINS, _BINS - 1).astype(int), best - right
        scores[side] = 100 * right.mean()
        scores[f"{side} error"] = np.abs(np.bincount(bins, gaps[side])).sum() / len(right)
    # The first stage is the classifier with no encoder, so the other texts have its probabilities.
    reached = (answers["ours"][0] != answers["plain"][0]).any(axis=1)
    for name, some in ("reached", reached), ("sure", ~reached):
        scores |= {name: some.mean(), f"{name} gap": gaps["ours"][some].sum() / len(some)}
    return scores


def _figures(work: str, draws: list[dict[str, float]]) -> Iterator[Figure]:
    mean = {name: float(np.mean([each[name] for each in draws])) for name in draws[0]}
    regression = max((f"C={cost}" for cost in _COSTS), key=mean.__getitem__)
    names = {regression: "Logistic regression on the encoder", "plain": "Ours with no encoder"}
    peer = max(names, key=mean.__getitem__)
    note = (
        f"{mean['ours'] - mean[peer]:+.1f} points. The encoder alone {mean[regression]:.1f}%, no "
        f"encoder {mean['plain']:.1f}%. {mean['reached']:.0%} of texts reach the encoder"
    )
    yield Figure(f"{work}: accuracy", names[peer], mean["ours"], mean[peer], "%", True, note)
    reached, sure = (mean[f"{side} gap"] / (mean[side] or 1) for side in ("reached", "sure"))
    errors = mean["ours error"], mean[f"{peer} error"]
    note = f"{reached:+.3f} with the encoder, {sure:+.3f} without"
    yield Figure(f"{work}: calibration error", names[peer], *errors, "ECE", note=note)
