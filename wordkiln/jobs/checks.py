"""Checking an untrusted version before it is opened: its settings, and then every array."""

from dataclasses import replace
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from wordkiln.core.specs.evaluation import Metric
from wordkiln.core.specs.text import TextSpec
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.errors import InvalidInput
from wordkiln.registry import ALGORITHMS, kind_of
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest

GRAPH = ("graph", "graph_breadth")
"""The arrays of release 0.1.0's graph index, which nothing reads. IVF has replaced it."""

_SCORES = TypeAdapter(dict[str, dict[str, Any]])
_FIGURES = TypeAdapter(dict[str, float | None])


def checked_version(version: StoredVersion) -> StoredVersion:
    """Return the version with its settings validated, or raise InvalidInput if it is unsafe."""
    version = replace(version, manifest=_with_checked_settings(version.manifest))
    check_arrays(version)
    return version


def check_arrays(version: StoredVersion) -> None:
    check = ArrayCheck({name: array for name, array in version.arrays.items() if name not in GRAPH})
    kind_of(version.manifest).check(check, version.manifest)
    check.finish()


def _with_checked_settings(manifest: Manifest) -> Manifest:
    job = ALGORITHMS.get(manifest.algorithm)
    if job is None or job.kind not in (None, manifest.kind):
        raise InvalidInput(
            f"no algorithm {manifest.algorithm[:40]!r} makes {manifest.kind} models."
        )
    parts: dict[str, Any] = {"text": TextSpec, "params": job.model_fields["params"].annotation}
    try:
        settings = {
            name: part.model_validate(manifest.spec.get(name)).model_dump(mode="json")
            for name, part in parts.items()
        }
        for score in _SCORES.validate_python(manifest.metrics.get("evaluation", {})).values():
            figures = {name: score.get(name) for name in get_args(Metric)}
            _FIGURES.validate_python(figures, strict=True)
    except ValidationError as error:
        raise InvalidInput(f"its manifest is wrong. {invalid_fields(error.errors())}") from None
    return manifest.model_copy(update={"spec": manifest.spec | settings})
