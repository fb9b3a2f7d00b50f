"""What changed between two versions: their words, their neighbours and their metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from wordkiln.core.metrics import Metrics, counterpart
from wordkiln.core.specs.evaluation import Metric
from wordkiln.jit.arrays import Counts
from wordkiln.runtime.pacing import paced
from wordkiln.text.comparison import shared_rows
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import cosines, mean_cosine
from wordkiln.words.drift import measure_drift


@dataclass(frozen=True)
class WordChanges:
    shared: int
    added: int
    lost: int
    added_words: list[str]
    """The first of them, in the vocabulary's order."""
    lost_words: list[str]


@dataclass(frozen=True)
class NeighborOverlap:
    k: int
    words: int
    """How many shared words were compared."""
    overlap: float
    """The mean share of its `k` neighbours that a word kept."""


@dataclass(frozen=True)
class MovedWord:
    word: str
    drift: float
    """The mean change in the word's cosine with its old and new neighbours."""
    overlap: float
    cosine: float | None
    """Between its two vectors."""
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class MetricChange:
    metric: str
    before: float | None
    after: float | None
    change: float | None


def word_changes(old: Vocabulary, new: Vocabulary, limit: int) -> WordChanges:
    pairs = shared_rows(new, old)
    return WordChanges(
        shared=len(pairs),
        added=len(new) - len(pairs),
        lost=len(old) - len(pairs),
        added_words=_others(new, pairs[:, 0], limit),
        lost_words=_others(old, pairs[:, 1], limit),
    )


def vector_changes(
    earlier: Embeddings, later: Embeddings, k: int, limit: int, top_words: int
) -> dict[str, Any]:
    """The words that moved most, the overlap of neighbours, and the mean cosine of shared words.

    Neighbours are sought among the first `top_words` shared words only, so that a word does not
    seem to move just because others were added near it.
    """
    pairs = shared_rows(later.vocabulary, earlier.vocabulary)
    pairs = pairs[(later.norms[pairs[:, 0]] > 0) & (earlier.norms[pairs[:, 1]] > 0)]
    comparable = len(pairs) > 0 and earlier.dim == later.dim
    agreement = mean_cosine(later.table, earlier.table, pairs) if comparable else None
    moved, neighbors = _movement(earlier, later, pairs[:top_words], k, limit)
    return {"moved": moved, "neighbors": neighbors, "mean_cosine": agreement}


def metric_changes(before: Metrics, after: Metrics) -> list[MetricChange]:
    return list(_metric_changes(before, after))


def _others(vocabulary: Vocabulary, rows: Counts, limit: int) -> list[str]:
    others = np.delete(np.arange(len(vocabulary)), rows)
    return [vocabulary.word(row) for row in others[:limit]]


def _movement(
    earlier: Embeddings, later: Embeddings, pairs: Counts, k: int, limit: int
) -> tuple[list[MovedWord], NeighborOverlap | None]:
    if len(pairs) < 2:
        return [], None
    k = min(k, len(pairs) - 1)
    new, old = later.table[pairs[:, 0]], earlier.table[pairs[:, 1]]
    drift = measure_drift(old, new, k)
    agreement = cosines(old, new).tolist() if earlier.dim == later.dim else [None] * len(pairs)
    words = [later.vocabulary.word(row) for row in pairs[:, 0]]
    farthest = np.argsort(-drift.distance, kind="stable")[:limit]
    moved = [
        MovedWord(
            word=words[place],
            drift=float(drift.distance[place]),
            overlap=float(drift.overlap[place]),
            cosine=agreement[place],
            before=[words[neighbor] for neighbor in drift.before[place]],
            after=[words[neighbor] for neighbor in drift.after[place]],
        )
        for some in paced(len(farthest), 256)
        for place in farthest[some]
    ]
    return moved, NeighborOverlap(k, len(pairs), float(drift.overlap.mean()))


def _metric_changes(before: Metrics, after: Metrics) -> Iterator[MetricChange]:
    """Evaluation scores first, each beside the score for the same questions; then plain numbers."""
    scores = [
        (file, counterpart(score, before) or {}, score)
        for file, score in after.get("evaluation", {}).items()
    ]
    scores += [
        (file, score, {})
        for file, score in before.get("evaluation", {}).items()
        if counterpart(score, after) is None
    ]
    for file, old, new in scores:
        for name in get_args(Metric):
            if name in old or name in new:
                yield _change(f"{file}: {name}", old.get(name), new.get(name))
    for name in {**after, **before}:
        old_value, new_value = before.get(name), after.get(name)
        if all(isinstance(value, int | float | None) for value in (old_value, new_value)):
            yield _change(name, old_value, new_value)


def _change(metric: str, before: float | None, after: float | None) -> MetricChange:
    change = None if before is None or after is None else after - before
    return MetricChange(metric, before, after, change)
