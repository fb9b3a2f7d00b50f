"""Predicting with `encoder: auto`, against fastembed followed by logistic regression.

Both sides learn from 100 examples a class, use all-MiniLM-L6-v2 and the same cores, and label up to
3,000 raw test texts in one call. fastembed runs in float32, at the fastest of several batch sizes.
Its regression has whichever C of 1, 10 and 100 does best on the test rows.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import fastembed_peer
from benchmarks.classify_encoder import draw, read_test, regressions, train
from benchmarks.harness import Bench, Figure, alternating, timed

_SETS = {"banking77": "Banking77", "hwu64": "HWU64", "stackoverflow": "Stack Overflow"}
_PEER = "fastembed and logistic regression"
_TRIAL_TEXTS = 512


def run(bench: Bench) -> Iterator[Figure]:
    peer = fastembed_peer.model(bench.scratch, bench.threads)
    for folder, name in _SETS.items():
        yield _predicting(bench, peer, folder, name)


def _predicting(bench: Bench, peer: Any, folder: str, name: str) -> Figure:
    def embed(texts: list[str], batch_size: int) -> Any:
        return np.array([*peer.embed(texts, batch_size=batch_size)])

    def accuracy(labels: Any) -> float:
        return float(100 * np.mean(np.array(labels) == test.labels))

    rows, test = draw(bench, folder, 100, seed=0), read_test(bench, folder)
    size = min(
        fastembed_peer.BATCH_SIZES,
        key=lambda size: timed(lambda: embed(test.texts[:_TRIAL_TEXTS], size))[0],
    )
    model, vectors = train(bench, rows, "auto"), embed(test.texts, size)
    candidates = regressions(embed(rows.texts, size), rows.labels)
    regression = max(candidates, key=lambda each: accuracy(each.predict(vectors)))
    found = [each[0].label if each else "" for each in model.classify(test.texts)]
    ours, theirs = alternating(
        lambda: len(found) / timed(lambda: model.classify(test.texts))[0],
        lambda: len(found) / timed(lambda: regression.predict(embed(test.texts, size)))[0],
    )
    note = (
        f"Accuracy {accuracy(found):.1f}% against {accuracy(regression.predict(vectors)):.1f}%; "
        f"batches of {size}"
    )
    work = f"Classifying {name}, 100 examples a class: predicting"
    return Figure.of(work, _PEER, ours, theirs, "texts/s", True, note)
