"""Running a job, from its files to a version. The trainer and `wordkiln.train` both call this."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from wordkiln.classify.spec import ClassifierJob, TopicsJob
from wordkiln.core.context import Built, JobContext, Progress
from wordkiln.core.specs.job import Job
from wordkiln.encoders.spec.contrastive import ContrastiveJob
from wordkiln.encoders.spec.distill import DistillJob
from wordkiln.encoders.spec.encoder import EncoderJob
from wordkiln.jit.ahead import expect
from wordkiln.jobs.compatibility import fit_job
from wordkiln.jobs.scoring import check_files, evaluate
from wordkiln.jobs.spaces import measure_replacement
from wordkiln.readers.documents import with_file_ids
from wordkiln.registry import AnyJob, kind_of
from wordkiln.runtime.resources import available_cores
from wordkiln.search.spec import IndexJob
from wordkiln.storage.folder import StoredVersion, write_version
from wordkiln.storage.manifest import Manifest
from wordkiln.tfidf.spec import TfidfJob
from wordkiln.training.compiling import reporting_compilation
from wordkiln.training.corpus.language import with_language
from wordkiln.words.spec.fasttext import FastTextJob
from wordkiln.words.spec.glove import GloveJob
from wordkiln.words.spec.importing import ImportJob
from wordkiln.words.spec.nnlm import NnlmJob
from wordkiln.words.spec.word2vec import Word2VecJob


def build_version(job: Job, context: JobContext, folder: Path) -> Manifest:
    """Run a job, and write its version into an empty folder."""
    return write_built(job, context, run_job(job, context), folder)


def write_built(job: Job, context: JobContext, version: StoredVersion, folder: Path) -> Manifest:
    """Write a job's version. The arrays that it has from its base are linked, and not copied."""
    context.monitor.report(Progress("writing", 0))
    threads = getattr(job.params, "threads", None) or available_cores()
    shares = version.sharing(context.base).shares if context.base else ()
    return write_version(folder, version.manifest, version.arrays, threads, shares)


def run_job(job: Job, context: JobContext) -> StoredVersion:
    """Return the job's version, scored and in memory."""
    expect(job.algorithm)
    read = {"base": context.base, "align_to": context.align_to, "params.vectors": context.vectors}
    read["encoder"] = context.encoder
    job = fit_job(job, {field: version for field, version in read.items() if version})
    job = with_language(with_file_ids(job, context), context)
    if job.evaluation:
        check_files(job.evaluation, context, job.read)
    if (replaced := context.replaces) and replaced.manifest.kind == "encoder":
        context = replace(context, replaces=None)  # Only word vectors can be aligned to.
    with reporting_compilation(context.monitor):
        version = _as_version(job, context, _build(cast(AnyJob, job), context))
        metrics = version.manifest.metrics | measure_replacement(replaced, version)
        if job.evaluation:
            kind_of(version.manifest).check_evaluation(job.evaluation, "evaluation")
            metrics |= evaluate(version, job.evaluation, context)
    return replace(version, manifest=version.manifest.model_copy(update={"metrics": metrics}))


def _build(job: AnyJob, context: JobContext) -> Built:
    """Import and run the job's trainer. mypy checks that every job has a case here."""
    match job:
        case ClassifierJob():
            from wordkiln.classify.train.build import build as build_classifier

            return build_classifier(job, context)
        case ContrastiveJob():
            from wordkiln.encoders.train.contrastive import build as build_contrastive

            return build_contrastive(job, context)
        case DistillJob():
            from wordkiln.encoders.train.distill.build import build as build_distill

            return build_distill(job, context)
        case EncoderJob():
            from wordkiln.encoders.train.encoder import build as build_encoder

            return build_encoder(job, context)
        case FastTextJob():
            from wordkiln.words.train.fasttext import build as build_fasttext

            return build_fasttext(job, context)
        case GloveJob():
            from wordkiln.words.train.glove.build import build as build_glove

            return build_glove(job, context)
        case ImportJob():
            from wordkiln.jobs.importing import build as build_import

            return build_import(job, context)
        case IndexJob():
            from wordkiln.search.train.build import build as build_index

            return build_index(job, context)
        case NnlmJob():
            from wordkiln.words.train.nnlm.build import build as build_nnlm

            return build_nnlm(job, context)
        case TfidfJob():
            from wordkiln.tfidf.train.build import build as build_tfidf

            return build_tfidf(job, context)
        case TopicsJob():
            from wordkiln.classify.train.topics.build import build as build_topics

            return build_topics(job, context)
        case Word2VecJob():
            from wordkiln.words.train.word2vec import build as build_word2vec

            return build_word2vec(job, context)


def _as_version(job: Job, context: JobContext, built: Built) -> StoredVersion:
    trained_on = [
        name for field, names in job.uploads.items() if field != "evaluation" for name in names
    ]
    if (encoder := context.sources.get(job.encoder_source or "")) and encoder.sha256:
        trained_on.append(encoder.name)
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
