"""Running a job, from its files to a version. The trainer and `wordkiln.train` both call this."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from wordkiln.artifacts.folder import StoredVersion, write_version
from wordkiln.artifacts.manifest import Manifest
from wordkiln.models.compatibility import fit_job
from wordkiln.models.kinds import kind_of
from wordkiln.resources import available_cores
from wordkiln.specs.job import Job
from wordkiln.training.compiling import reporting_compilation
from wordkiln.training.context import Built, JobContext, Progress
from wordkiln.training.corpus.language import with_language
from wordkiln.training.evaluation.scoring import check_files, evaluate


def build_version(job: Job, context: JobContext, folder: Path) -> Manifest:
    """Run a job, and write its version into an empty folder."""
    version = run_job(job, context)
    context.monitor.report(Progress("writing", 0))
    threads = getattr(job.params, "threads", None) or available_cores()
    return write_version(folder, version.manifest, version.arrays, threads)


def run_job(job: Job, context: JobContext) -> StoredVersion:
    """The job's version, scored and in memory."""
    read = {"base": context.base, "align_to": context.align_to, "params.vectors": context.vectors}
    job = fit_job(job, {field: version for field, version in read.items() if version})
    job = with_language(job, context)
    if job.evaluation:
        check_files(job.evaluation, context, job.read)
    with reporting_compilation(context.monitor):
        version = _as_version(job, context, _build(job, context))
        if job.evaluation is None:
            return version
        kind_of(version.manifest).check_evaluation(job.evaluation, "evaluation")
        metrics = version.manifest.metrics | evaluate(version, job.evaluation, context)
    return replace(version, manifest=version.manifest.model_copy(update={"metrics": metrics}))


def _build(job: Job, context: JobContext) -> Built:
    """An algorithm's module has the same name as that of its spec."""
    name = type(job).__module__.rpartition(".")[2]
    built: Built = import_module(f"wordkiln.training.algorithms.{name}").build(job, context)
    return built


def _as_version(job: Job, context: JobContext, built: Built) -> StoredVersion:
    trained_on = [
        name for field, names in job.uploads.items() if field != "evaluation" for name in names
    ]
    fields = {
        "kind": job.kind,
        "algorithm": job.algorithm,
        "dim": built.dim,
        "vocab_size": built.vocab_size,
        "spec": job.model_dump(mode="json"),
        "seed": getattr(job.params, "seed", None),
        "inputs": {name: context.sources[name].sha256 for name in trained_on},
        "parent": context.base.name if context.base else None,
        "metrics": built.metrics,
    }
    manifest = Manifest.model_validate(fields | built.manifest)
    return StoredVersion.in_memory(job.model, manifest, built.arrays)
