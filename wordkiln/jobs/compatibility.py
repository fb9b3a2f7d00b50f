"""Checking that a job suits the versions that it names, when it is queued and when it runs."""

from collections.abc import Mapping
from typing import Protocol

from wordkiln.core.specs.job import Job, WithBase
from wordkiln.errors import InvalidInput
from wordkiln.registry import kind_named, kind_of
from wordkiln.storage.manifest import KindName, Manifest
from wordkiln.vectors.spec import check_alignment


class Version(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def manifest(self) -> Manifest: ...


def fit_job(job: Job, versions: Mapping[str, Version]) -> Job:
    """Return the job with what it inherits, or refuse it.

    `versions` are those of `job.refs`, and under `encoder` any that the encoder source names.
    """
    if job.kind and job.evaluation:
        kind_named(job.kind).check_evaluation(job.evaluation, "evaluation")
    if job.kind and isinstance(job, WithBase) and (base := versions.get("base")):
        _require_kind(base, job.kind, "base")
        job = job.inherit(base.manifest)
    if target := versions.get("align_to"):
        _require_kind(target, "words", "align_to")
        check_alignment(getattr(job.params, "dim", None), target.name, target.manifest)
    if vectors := versions.get("params.vectors"):
        _require_kind(vectors, "words", "params.vectors")
    if encoder := versions.get("encoder"):
        _require_kind(encoder, "encoder", job.encoder_field)
    return job


def _require_kind(version: Version, kind: KindName, param: str) -> None:
    if not issubclass(kind_of(version.manifest), kind_named(kind)):
        raise InvalidInput(
            f"{param}: {version.name} is of the kind {version.manifest.kind}, like any "
            f"{version.manifest.algorithm} model. Choose one of the kind {kind}.",
            param=param,
        )
