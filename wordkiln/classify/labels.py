"""A classifier's stored labels, and how their scores changed between two versions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from wordkiln.classify.results import Label
from wordkiln.classify.rows import read_json, store_json
from wordkiln.core.metrics import Metrics, counterpart
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.storage.checks import ArrayCheck


class LabelScore(TypedDict):
    """One label's line in a report."""

    label: str
    count: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class LabelChange:
    label: str
    before: float
    after: float
    change: float


@dataclass(frozen=True)
class LabelChanges:
    added: list[str]
    lost: list[str]
    measured_on: str | None
    """The labelled file that both versions were scored on; null for their own held-out rows."""
    worse: list[LabelChange]
    """The labels whose F1 fell, largest fall first."""
    better: list[LabelChange]


def store_labels(labels: Sequence[Label]) -> dict[str, Array]:
    encoded = [label.label.encode() for label in labels]
    described = [(label.keywords, label.examples) for label in labels]
    return {
        "label_text": np.frombuffer(b"".join(encoded), np.uint8),
        "label_bounds": np.cumsum([0, *map(len, encoded)], dtype=np.int64),
        "label_counts": np.array([label.count for label in labels], np.int64),
        "label_figures": np.array([label[2:5] for label in labels], np.float64),
        **store_json(label_descriptions=described if any(map(any, described)) else []),
    }


def open_labels(arrays: Arrays) -> list[Label]:
    text, bounds = arrays["label_text"].tobytes(), pairwise(arrays["label_bounds"].tolist())
    counts, scores = arrays["label_counts"].tolist(), arrays["label_figures"].tolist()
    described = read_json(arrays, "label_descriptions") or [([], []) for _ in counts]
    figures: Any = ([None if math.isnan(x) else x for x in own] for own in scores)
    return [
        Label._make([text[start:end].decode(), count, *own, *description])
        for (start, end), count, own, description in zip(
            bounds, counts, figures, described, strict=True
        )
    ]


def check_labels(check: ArrayCheck) -> int:
    """Check the labels' arrays, and return the number of labels."""
    size = len(check.strings("label_text", "label_bounds")[1]) - 1
    check.require(size, "label_text", "must hold a label")
    check.integers("label_counts", np.int64, size, below=2**48)
    figures = check.array("label_figures", np.float64, size, 3, finite=False)
    check.require(not ((figures < 0) | (figures > 1)).any(), "label_figures", "must be shares")
    return size


def label_changes(
    old: Sequence[Label], new: Sequence[Label], metrics: tuple[Metrics, Metrics], limit: int
) -> LabelChanges:
    """Return the changes by label. Scores on one file are preferred, as held-out rows differ."""
    before, after = ({label.label: label.f1 for label in side} for side in (old, new))
    added = [label for label in after if label not in before]
    lost = [label for label in before if label not in after]
    measured_on = None
    for file, score in metrics[1].get("evaluation", {}).items():
        if "labels" in score and (other := counterpart(score, metrics[0])) and "labels" in other:
            measured_on, before, after = file, _f1_by_label(other), _f1_by_label(score)
            break
    changes = [
        LabelChange(label, was, now, now - was)
        for label, now in after.items()
        if now is not None and (was := before.get(label)) is not None
    ]
    changes.sort(key=lambda change: -abs(change.change))
    worse = [change for change in changes if change.change < 0]
    better = [change for change in changes if change.change > 0]
    return LabelChanges(added[:limit], lost[:limit], measured_on, worse[:limit], better[:limit])


def _f1_by_label(score: Mapping[str, list[LabelScore]]) -> dict[str, float | None]:
    return {line["label"]: line["f1"] for line in score["labels"]}
