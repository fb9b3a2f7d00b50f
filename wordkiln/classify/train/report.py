"""How well a classifier did on labelled rows: in all, by label, and where it went wrong."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from wordkiln.classify.labels import LabelScore
from wordkiln.classify.train.examples import Targets
from wordkiln.jit.arrays import Array, Counts, Floats

PAIRS_SHOWN = 500
_BINS = 15
_THRESHOLDS = np.append(np.arange(20) / 20, 0.99)

Scored = tuple[Counts, Floats, Array]
"""Some rows, their probabilities, and whether each row got a prediction."""


def report(
    scored: Iterable[Scored], targets: Targets, several: bool, multi_label: bool = False
) -> dict[str, Any]:
    """Return the metrics. With `several`, every label of probability 0.5 or more is predicted.

    Otherwise the best label is. `targets` may name more labels than the probabilities have columns.
    """
    tally = _Tally(len(targets.names), several, multi_label or several)
    for some, probabilities, answered in scored:
        probs = np.zeros((len(some), len(targets.names)), np.float32)
        probs[answered, : probabilities.shape[1]] = probabilities[answered]
        tally.add(probs, targets.matrix(some))
    names, labels = targets.names, tally.labels(targets.names)
    confused = sorted(tally.confusions.items(), key=lambda item: (-item[1], item[0]))
    return {
        "accuracy": tally.right / tally.rows,
        "f1": sum(line["f1"] or 0 for line in labels) / len(labels) if labels else 1.0,
        "calibration_error": float(np.abs(tally.gaps).sum() / max(1, tally.judged)),
        "total": tally.rows,
        "thresholds": tally.thresholds(),
        "labels": labels,
        "confused_total": len(confused),
        "confused": [
            {"label": names[label], "predicted": names[other], "count": count}
            for (label, other), count in confused[:PAIRS_SHOWN]
        ],
    }


class _Tally:
    def __init__(self, labels: int, several: bool, multi_label: bool) -> None:
        self.several, self.multi_label = several, multi_label
        self.rows = self.right = self.judged = 0
        self.hits, self.positives, self.support = np.zeros((3, labels), np.int64)
        self.gaps = np.zeros(_BINS)
        """In each bin, the predictions' summed probability less the number that were right."""
        self.passed, self.passed_right = np.zeros((2, len(_THRESHOLDS)), np.int64)
        self.confusions: Counter[tuple[int, int]] = Counter()

    def add(self, probs: Floats, truth: Array) -> None:
        each = np.arange(len(probs))
        if self.several:
            predictions = probs >= 0.5
        else:
            predictions = np.zeros_like(truth)
            predictions[each, probs.argmax(axis=1)] = probs.any(axis=1)
        is_wrong = (predictions != truth).any(axis=1)
        wrong = np.flatnonzero(is_wrong)
        self._add_thresholds(probs, truth)
        self.rows += len(probs)
        self.right += len(probs) - len(wrong)
        self.hits += (predictions & truth).sum(axis=0)
        self.positives += predictions.sum(axis=0)
        self.support += truth.sum(axis=0)
        predicted = probs[predictions]
        bins = np.minimum(predicted * _BINS, _BINS - 1).astype(np.int64)
        self.gaps += np.bincount(bins, predicted - truth[predictions], _BINS)
        self.judged += len(predicted)
        self._add_mistakes(probs[wrong], truth[wrong], predictions[wrong])

    def thresholds(self) -> list[dict[str, float | None]]:
        """Return the share of rows that get an answer at each threshold, and its accuracy."""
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
        """Return the scores of each label that some row has or was predicted to have."""
        counts = zip(
            self.hits.tolist(), self.positives.tolist(), self.support.tolist(), strict=True
        )
        return [
            {
                "label": name,
                "count": support,
                "precision": hits / positives if positives else None,
                "recall": hits / support if support else None,
                "f1": 2 * hits / (positives + support),
            }
            for name, (hits, positives, support) in zip(names, counts, strict=True)
            if positives or support
        ]

    def _add_thresholds(self, probs: Floats, truth: Array) -> None:
        """An answer is the best label if it reaches a threshold; if multi-label, all that do."""
        best = probs.max(axis=1, keepdims=True)
        passes = (best >= _THRESHOLDS) & (best > 0)
        is_right = truth[np.arange(len(probs)), probs.argmax(axis=1), None]
        if self.multi_label:
            lowest = np.where(truth, probs, 2).min(axis=1)
            highest = np.where(truth, -1, probs).max(axis=1)
            is_right = (lowest[:, None] >= _THRESHOLDS) & (highest[:, None] < _THRESHOLDS)
        self.passed += passes.sum(axis=0)
        self.passed_right += (passes & is_right).sum(axis=0)

    def _add_mistakes(self, probs: Floats, truth: Array, predictions: Array) -> None:
        each = np.arange(len(probs))
        weakest = np.where(truth, probs, 2).argmin(axis=1)
        rivals = np.where(truth, -1, probs).argmax(axis=1)
        misled = predictions[each, rivals] & ~truth[each, rivals]
        labelled = truth.any(axis=1)
        swapped = misled & labelled & ~predictions[each, weakest]
        pairs = zip(weakest[swapped].tolist(), rivals[swapped].tolist(), strict=True)
        self.confusions.update(pairs)
