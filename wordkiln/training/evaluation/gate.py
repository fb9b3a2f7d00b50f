"""The rule that decides whether an alias may move to a new version."""

from collections.abc import Iterator

from wordkiln.core.metrics import Metrics, counterpart
from wordkiln.core.specs.evaluation import GateSpec

# So that 0.50 - 0.49 is within a tolerance of 0.01.
_ROUNDING = 1e-9


def held_back(gate: GateSpec, new: Metrics, current: Metrics) -> str | None:
    """Return why the alias must stay on the `current` version, or None if it may move."""
    reasons = [
        reason
        for file, score in new["evaluation"].items()
        for reason in _shortfalls(gate, file, score, counterpart(score, current))
    ]
    return "; ".join(reasons) + "." if reasons else None


def _shortfalls(gate: GateSpec, file: str, new: Metrics, current: Metrics | None) -> Iterator[str]:
    metrics = [metric for metric in dict.fromkeys(gate.metrics) if metric in new]
    if current is None:
        if metrics:
            yield (
                f"the current version has no score on {file} with these settings "
                "(give it one with `wordkiln evaluate`)"
            )
        return
    for metric in metrics:
        before, after = current[metric], new[metric]
        if before is None:
            continue
        if after is None:
            yield f"{metric} on {file} was {before:.4f} and can no longer be measured"
        elif before - after > gate.tolerance + _ROUNDING:
            yield (
                f"{metric} on {file} fell from {before:.4f} to {after:.4f}, "
                f"by more than the tolerance of {gate.tolerance:g}"
            )
