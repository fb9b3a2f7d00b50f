"""How well a classifier did on labelled rows: in all, by label, and where it went wrong."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from wordkiln.classify.labels import LabelScore
from wordkiln.classify.train.examples import Rows, Targets
from wordkiln.jit.arrays import Array, Counts, Floats

PAIRS_SHOWN = 500
ROWS_SHOWN = 50
_QUOTED_CHARS = 200
_BINS = 15
_THRESHOLDS = np.append(np.arange(20) / 20, 0.99)

Scored = tuple[Counts, Floats, Array]
"""Some rows, their probabilities, and whether each got an answer."""


def report(
    scored: Iterable[Scored], rows: Rows, targets: Targets, several: bool, quote: bool
) -> dict[str, Any]:
    """With `several`, a row's answer is every label of probability 0.5 or more; else the best.

    `targets` may name more labels than the probabilities have columns.
    """
    tally = _Tally(len(targets.names), several)
    for some, probabilities, answered in scored:
        chances = np.zeros((len(some), len(targets.names)), np.float32)
        chances[answered, : probabilities.shape[1]] = probabilities[answered]
        tally.add(some, chances, targets.matrix(some))
    names, labels = targets.names, tally.labels(targets.names)
    confused = sorted(tally.confusions.items(), key=lambda item: (-item[1], item[0]))
    mislabelled = []
    for _, row, label, chance in sorted(tally.doubts)[:ROWS_SHOWN]:
        file, number = rows.source(row)
        found = {"file": file, "row": number, "labels": list(rows.labels[row])}
        found |= {"predicted": names[label], "probability": chance}
        mislabelled.append(found | {"text": _quoted(rows, row)} if quote else found)
    return {
        "accuracy": tally.right / tally.rows,
        "f1": sum(line["f1"] or 0 for line in labels) / len(labels) if labels else 1.0,
        "calibration_error": float(np.abs(tally.gaps).sum() / max(1, tally.judged)),
        "total": tally.rows,
        "thresholds": tally.thresholds(),
        "labels": labels,
        "confused": [
            {"label": names[label], "predicted": names[other], "count": count}
            for (label, other), count in confused[:PAIRS_SHOWN]
        ],
        "mislabelled": mislabelled,
    }


class _Tally:
    def __init__(self, labels: int, several: bool) -> None:
        self.several = several
        self.rows = self.right = self.judged = 0
        self.hits, self.given, self.wanted = np.zeros((3, labels), np.int64)
        self.gaps = np.zeros(_BINS)
        """In each bin of probability, the answers' sum of it less the number that were right."""
        self.passed, self.passed_right = np.zeros((2, len(_THRESHOLDS)), np.int64)
        self.confusions: Counter[tuple[int, int]] = Counter()
        self.doubts: list[tuple[float, int, int, float]] = []
        """The lead of a row's weakest label over the best other one, the row, and that other."""

    def add(self, rows: Counts, chances: Floats, truth: Array) -> None:
        each = np.arange(len(rows))
        if self.several:
            answers = chances >= 0.5
        else:
            answers = np.zeros_like(truth)
            answers[each, chances.argmax(axis=1)] = chances.any(axis=1)
        is_wrong = (answers != truth).any(axis=1)
        wrong, surest = np.flatnonzero(is_wrong), chances.max(axis=1, keepdims=True)
        passes = (surest >= _THRESHOLDS) & (surest > 0)
        self.passed += passes.sum(axis=0)
        self.passed_right += passes[~is_wrong].sum(axis=0)
        self.rows += len(rows)
        self.right += len(rows) - len(wrong)
        self.hits += (answers & truth).sum(axis=0)
        self.given += answers.sum(axis=0)
        self.wanted += truth.sum(axis=0)
        said = chances[answers]
        bins = np.minimum(said * _BINS, _BINS - 1).astype(np.int64)
        self.gaps += np.bincount(bins, said - truth[answers], _BINS)
        self.judged += len(said)
        self._add_mistakes(rows[wrong], chances[wrong], truth[wrong], answers[wrong])

    def thresholds(self) -> list[dict[str, float | None]]:
        """The share of rows whose best label reaches each threshold, and the accuracy on those."""
        columns = _THRESHOLDS.tolist(), self.passed.tolist(), self.passed_right.tolist()
        return [
            {
                "threshold": threshold,
                "coverage": passed / self.rows,
                "accuracy": right / passed if passed else None,
            }
            for threshold, passed, right in zip(*columns, strict=True)
        ]

    def labels(self, names: list[str]) -> list[LabelScore]:
        """Those that some row has or was given."""
        counts = zip(self.hits.tolist(), self.given.tolist(), self.wanted.tolist(), strict=True)
        return [
            {
                "label": name,
                "count": wanted,
                "precision": hits / given if given else None,
                "recall": hits / wanted if wanted else None,
                "f1": 2 * hits / (given + wanted),
            }
            for name, (hits, given, wanted) in zip(names, counts, strict=True)
            if given or wanted
        ]

    def _add_mistakes(self, rows: Counts, chances: Floats, truth: Array, answers: Array) -> None:
        each = np.arange(len(rows))
        weakest = np.where(truth, chances, 2).argmin(axis=1)
        rivals = np.where(truth, -1, chances).argmax(axis=1)
        misled = answers[each, rivals] & ~truth[each, rivals]
        labelled = truth.any(axis=1)
        swapped = misled & labelled & ~answers[each, weakest]
        pairs = zip(weakest[swapped].tolist(), rivals[swapped].tolist(), strict=True)
        self.confusions.update(pairs)
        own = np.where(labelled, chances[each, weakest], 1 - chances[each, rivals])
        leads = own - chances[each, rivals]
        columns = (part[misled].tolist() for part in (leads, rows, rivals, chances[each, rivals]))
        self.doubts = sorted([*self.doubts, *zip(*columns, strict=True)])[:ROWS_SHOWN]


def _quoted(rows: Rows, row: int) -> str:
    [text] = rows.texts(slice(row, row + 1))
    return text if len(text) <= _QUOTED_CHARS else text[: _QUOTED_CHARS - 1] + "…"
