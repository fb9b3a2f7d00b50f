"""Whether a job suits the versions that it names, checked as it is queued and as it runs."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from wordkiln.core.specs.job import Job
from wordkiln.errors import InvalidInput
from wordkiln.registry_kinds import kind_named, kind_of
from wordkiln.storage.manifest import KindName, Manifest

AnyJob = TypeVar("AnyJob", bound=Job)


class Version(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def manifest(self) -> Manifest: ...


def fit_job(job: AnyJob, versions: Mapping[str, Version]) -> AnyJob:
    """The job with what it inherits, or a refusal. `versions` has those of `job.refs`."""
    if job.kind and job.evaluation:
        kind_named(job.kind).check_evaluation(job.evaluation, "evaluation")
    if job.kind and (base := versions.get("base")):
        if not (kinds := kind_named(job.kind).bases):
            raise InvalidInput(
                f"{job.algorithm} cannot start from a base; remove it.", param="base"
            )
        _require_kind(base, kinds, "base")
        job = job.inherit(base.manifest)
    if target := versions.get("align_to"):
        check_alignment(getattr(job.params, "dim", None), target)
    if vectors := versions.get("params.vectors"):
        _require_kind(vectors, ("words",), "params.vectors")
    return job


def check_alignment(dim: int | None, target: Version) -> None:
    """Refuse a target that vectors of this width cannot be rotated onto. None is any width."""
    _require_kind(target, ("words",), "align_to")
    if dim not in (None, target.manifest.dim):
        raise InvalidInput(
            f"The version to align to, {target.name}, has {target.manifest.dim} dimensions and "
            f"the new vectors have {dim}; make them equal.",
            param="align_to",
        )


def _require_kind(version: Version, kinds: tuple[KindName, ...], param: str) -> None:
    if not issubclass(kind_of(version.manifest), tuple(map(kind_named, kinds))):
        raise InvalidInput(
            f"{param}: {version.name} is of the kind {version.manifest.kind}, like any "
            f"{version.manifest.algorithm} model. Choose one of the kind {' or '.join(kinds)}.",
            param=param,
        )
