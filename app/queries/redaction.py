"""Hiding training rows and file names in a version's record from callers without the admin key.

The manifest's `inputs` are in no reply but the whole-version export.
"""

import hashlib
import re
from dataclasses import replace
from typing import Any

from wordkiln.core.metrics import CONDITIONS, Metrics
from wordkiln.service.db.registry import VersionRecord

PRIVATE_SETTINGS: tuple[str, ...] = ("files", "evaluation", "read.member")
PRIVATE_SETTINGS += ("params.encoder", "params.teacher", "params.remove")

_PRIVATE_METRICS = ("teacher", "validation.mislabelled")
_PRIVATE_SCORES = ("mislabelled", "by_query")
_HELD_BACK = "Its job did not move the alias to it. The reason is shown with the admin key."
_VERSION = re.compile(r"[\w.-]+@[0-9]+")


def redact(record: VersionRecord) -> VersionRecord:
    manifest, metrics = record.manifest, _without(record.metrics, *_PRIVATE_METRICS)
    if scores := metrics.get("evaluation"):
        metrics["evaluation"] = {
            _score_name(score): _without(score, *_PRIVATE_SCORES) for score in scores.values()
        }
    if isinstance(fit := metrics.get("alignment"), dict):
        metrics["alignment"] = fit | {"to": _version_name(fit.get("to"))}
    changes = {
        "spec": _without(manifest.spec, *PRIVATE_SETTINGS),
        "metrics": metrics,
        "parent": _version_name(manifest.parent),
    }
    return replace(
        record,
        manifest=manifest.model_copy(update=changes),
        evaluations=[],
        held_back=record.held_back and _HELD_BACK,
    )


def _without(fields: Metrics, *paths: str) -> dict[str, Any]:
    """Return a copy that lacks some dotted paths."""
    kept = dict(fields)
    for name, _, rest in (path.partition(".") for path in paths):
        if not rest:
            kept.pop(name, None)
        elif isinstance(kept.get(name), dict):
            kept[name] = _without(kept[name], rest)
    return kept


def _score_name(score: Metrics) -> str:
    """Return a name that the scores of two versions share exactly when they can be compared."""
    conditions = repr([score.get(name) for name in CONDITIONS])
    return f"{score.get('kind')}-{hashlib.sha256(conditions.encode()).hexdigest()[:8]}"


def _version_name(name: Any) -> str | None:
    """Return a name only if it is a ref. A pushed model names its parents by local paths."""
    return name if isinstance(name, str) and _VERSION.fullmatch(name) else None
