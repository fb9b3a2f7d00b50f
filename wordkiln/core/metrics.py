"""Reading the evaluation scores in a version's metrics."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from wordkiln.core.specs.evaluation import Metric

Metrics = Mapping[str, Any]

CONDITIONS = ("kind", "sha256", "top_words", "ignore_case")


def with_evaluations(metrics: Metrics, evaluations: Iterable[Metrics]) -> dict[str, Any]:
    """Return a version's metrics, updated with later evaluations, which come oldest first."""
    scores = {
        file: score
        for layer in (metrics, *evaluations)
        for file, score in layer.get("evaluation", {}).items()
    }
    return {**metrics, "evaluation": scores} if scores else dict(metrics)


def counterpart(score: Metrics, metrics: Metrics) -> Metrics | None:
    """Return the score in `metrics` on the same questions and settings, whatever their name."""
    alike = (
        other
        for other in metrics.get("evaluation", {}).values()
        if all(other.get(condition) == score.get(condition) for condition in CONDITIONS)
        if len({other.get("columns"), score.get("columns")} - {None}) < 2  # 0.2.0 stored none.
    )
    return next(alike, None)


@dataclass(frozen=True)
class MetricChange:
    metric: str
    before: float | None
    after: float | None
    change: float | None


def metric_changes(before: Metrics, after: Metrics) -> Iterator[MetricChange]:
    """Yield the changes in evaluation scores on the same questions, then in other numbers."""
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
