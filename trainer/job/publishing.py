"""The last step of a job: one transaction that records all of its results, or nothing.

The version's files are already complete in the store. Nothing refers to them until the transaction
commits, which it does only under a valid lease, so a job makes exactly one version.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection

from wordkiln.core.metrics import with_evaluations
from wordkiln.core.specs.job import Job
from wordkiln.service.db.aliases import aliased_version, move_alias
from wordkiln.service.db.jobs import JobProgress
from wordkiln.service.db.leases import finish
from wordkiln.service.db.pins import Pins
from wordkiln.service.db.registry import VersionRecord
from wordkiln.service.db.versions import add_evaluation, add_version
from wordkiln.storage.manifest import VECTOR_KINDS, Manifest
from wordkiln.training.embeddings import stored_vectors
from wordkiln.training.evaluation.gate import held_back

Metrics = dict[str, Any]


class AliasMoved(Exception):
    """The job built on a version that its alias has since left, so it must run again."""


class Version(NamedTuple):
    key: str
    manifest: Manifest
    log: dict[str, int]
    """The columns that say which writes it has."""


@dataclass(frozen=True)
class JobResult:
    """The outcome that every successful job records."""

    job_id: str
    progress: JobProgress
    warnings: list[str]

    def record(self, connection: Connection, **columns: Any) -> None:
        held = [columns["held_back"]] if columns.get("held_back") else []
        outcome = {"progress": self.progress.model_dump(), "warnings": self.warnings + held}
        finish(connection, self.job_id, "succeeded", **outcome, **columns)


def publish_version(
    connection: Connection,
    result: JobResult,
    job: Job,
    pins: Pins,
    version: Version,
    current_scores: dict[str, Metrics],
) -> None:
    """Add the version, and move the alias unless a gate or stored vectors hold it back.

    `current_scores` has, by key, what the aliased version scored on this job's files.
    """
    current = aliased_version(connection, job.model, job.alias)
    key, manifest, log = version
    latest = pins.following(job, current)
    if current and current.is_written and manifest.kind == "index":  # It has caught up with these.
        latest = latest.model_copy(update={"base": pins.base})
    if latest != pins:
        raise AliasMoved
    number = add_version(connection, job.model, key, manifest, result.job_id, **log)
    reason = None
    if job.gate and current:
        metrics = current.metrics
        if scores := current_scores.get(current.key):
            add_evaluation(connection, current.key, scores, result.job_id)
            metrics = with_evaluations(metrics, [scores])
        elif current.is_written:  # Writes have moved the alias on from the version that was scored.
            metrics = with_evaluations(metrics, [*current_scores.values()])
        if cause := held_back(job.gate, manifest.metrics, metrics):
            reason = f"The gate kept {job.model}@{job.alias} at version {current.number}: {cause}"
    if current and pins.replaces and manifest.kind in VECTOR_KINDS:
        reason = reason or _breaks_stored_vectors(job, manifest, current)
    if job.alias and reason is None:
        move_alias(connection, job.model, job.alias, number, result.job_id)
    metrics = manifest.model_dump(mode="json")["metrics"]
    result.record(connection, version=number, metrics=metrics, held_back=reason)


def publish_scores(connection: Connection, result: JobResult, key: str, scores: Metrics) -> None:
    add_evaluation(connection, key, scores, result.job_id)
    result.record(connection, metrics=scores)


def _breaks_stored_vectors(job: Job, manifest: Manifest, current: VersionRecord) -> str | None:
    figures = manifest.metrics.get(stored_vectors.METRIC)
    cause = stored_vectors.shortfall(figures) if figures else "it could not be read to check them"
    return cause and (
        f"{job.model}@{job.alias} stays at version {current.number}, because vectors stored from "
        f"it may stop working: {cause}. If none are stored, or once they are embedded again, "
        "promote the new version. A job with align_to set to null starts a new space at once."
    )
