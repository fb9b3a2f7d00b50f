"""Taking in a version that was made elsewhere. Nothing in it is trusted until it is checked."""

from pathlib import Path
from tempfile import mkdtemp
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from wordkiln.artifacts.checks import ArrayCheck
from wordkiln.artifacts.folder import StoredVersion, open_version, verify_version
from wordkiln.artifacts.manifest import Manifest
from wordkiln.errors import DamagedVersion, InvalidInput
from wordkiln.formats.version_tar import unpack_version
from wordkiln.models.kinds import kind_of
from wordkiln.resources import available_cores
from wordkiln.specs.algorithms.importing import ImportJob
from wordkiln.specs.quality import Metric
from wordkiln.specs.registry import ALGORITHMS
from wordkiln.specs.text import TextSpec
from wordkiln.specs.validation import invalid_fields
from wordkiln.training.clustering.build import index_words
from wordkiln.training.context import Built, JobContext, Progress, Source

_SCORES = TypeAdapter(dict[str, dict[str, Any]])
_FIGURES = TypeAdapter(dict[str, float | None])
_JOB_FIELDS = {"model", "algorithm", "files", "params", "alias", "evaluation", "gate", "notify"}
# The approximate index of release 0.1.0, which nothing reads. Clusters take its place.
_GRAPH = ("graph", "graph_breadth")


def import_version(job: ImportJob, source: Source, context: JobContext) -> Built:
    """The version in a tar archive, with its own kind, algorithm, settings and metrics."""
    _refuse_changes(job)
    context.monitor.report(Progress("checking", 0))
    folder = Path(mkdtemp(dir=context.scratch))
    try:
        unpack_version(source.path, folder)
        version = open_version(folder, "it")
        verify_version(version)
        arrays = {name: array for name, array in version.arrays.items() if name not in _GRAPH}
        version = StoredVersion.in_memory("it", _with_checked_settings(version.manifest), arrays)
        check_arrays(version)
    except (InvalidInput, DamagedVersion) as error:
        raise InvalidInput(f"Cannot import {source.name}: {error}", param="files") from error
    manifest = version.manifest
    metrics = manifest.metrics
    if "graph.npy" in manifest.files and manifest.kind == "words":
        index, recalls = index_words(arrays, available_cores(), context.monitor)
        arrays, metrics = arrays | index, metrics | recalls
    kept = manifest.model_dump(exclude={"files", "created", "metrics", "format_version"})
    return Built(arrays, manifest.dim, manifest.vocab_size, metrics, kept)


def check_arrays(version: StoredVersion) -> None:
    check = ArrayCheck(version.arrays)
    kind_of(version.manifest).check(check, version.manifest)
    check.finish()


def _refuse_changes(job: ImportJob) -> None:
    given = job.model_dump(exclude_defaults=True)
    unused = [*sorted(given.keys() - _JOB_FIELDS)]
    unused += [f"params.{name}" for name in given.get("params", {}) if name != "format"]
    if unused:
        raise InvalidInput(
            f"A Wordkiln version is imported as it is, so {unused[0]} does not apply; remove it.",
            param=unused[0],
        )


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
