"""Reading the evaluation scores in a version's metrics."""

from collections.abc import Iterable, Mapping
from typing import Any

Metrics = Mapping[str, Any]

CONDITIONS = ("kind", "sha256", "top_words", "ignore_case")


def with_evaluations(metrics: Metrics, evaluations: Iterable[Metrics]) -> dict[str, Any]:
    """Lay later evaluations, oldest first, over a version's own metrics."""
    scores = {
        file: score
        for layer in (metrics, *evaluations)
        for file, score in layer.get("evaluation", {}).items()
    }
    return {**metrics, "evaluation": scores} if scores else dict(metrics)


def counterpart(score: Metrics, metrics: Metrics) -> Metrics | None:
    """The score in `metrics` for the same questions and settings. A file's name proves nothing."""
    alike = (
        other
        for other in metrics.get("evaluation", {}).values()
        if all(other.get(condition) == score.get(condition) for condition in CONDITIONS)
    )
    return next(alike, None)
