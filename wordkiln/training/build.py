"""Run a job, from its files to a folder that holds the finished version."""

from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from trainer.cluster import cluster_for
from wordkiln.artifacts.folder import write_version
from wordkiln.artifacts.manifest import Manifest
from wordkiln.resources import available_cores
from wordkiln.specs.alignment import check_alignment
from wordkiln.specs.job import DenseJob, ImportJob, JobSpec, TfidfJob
from wordkiln.specs.tuning import inherit
from wordkiln.training.algorithms import importing, tfidf
from wordkiln.training.context import Built, JobContext, Progress
from wordkiln.training.evaluation.scoring import check_files, evaluate
from wordkiln.training.learners.epochs import diverged
from wordkiln.training.words.alignment import align
from wordkiln.training.words.indexing import build_graph
from wordkiln.training.words.presets import with_preset
from wordkiln.training.words.start import Start
from wordkiln.training.words.trained import Trained
from wordkiln.vectors.embeddings import Embeddings, store_dense
from wordkiln.vectors.pooling import DEFAULT_POOLING


def build_version(job: JobSpec, context: JobContext, folder: Path) -> Manifest:
    if context.base:
        job = inherit(job, context.base.manifest)
    if context.align_to and isinstance(job, DenseJob):
        check_alignment(job.params.dim, context.align_to.manifest, context.align_to.name)
    if job.evaluation:
        check_files(job.evaluation, context)
    dense: dict[str, Any] = {}
    if isinstance(job, TfidfJob):
        with cluster_for(job, context) as (cluster, watched):
            built = tfidf.fit(job, watched, cluster.mapper if cluster else None)
    else:
        job, trained = _train(job, context)
        built = _finish(job, trained, context)
        subwords = asdict(trained.subwords.hasher) if trained.subwords else None
        dense = {"pooling": DEFAULT_POOLING, "subwords": subwords}
    context.monitor.report(Progress("writing", 0))
    manifest = Manifest(
        algorithm=job.algorithm,
        dim=built.dim,
        vocab_size=built.vocab_size,
        spec=job.model_dump(mode="json"),
        seed=getattr(job.params, "seed", None),
        inputs={name: context.sources[name].sha256 for name in job.files},
        parent=context.base.name if context.base else None,
        metrics=built.metrics,
        **dense,
    )
    return write_version(folder, manifest, built.arrays)


def _train(job: DenseJob | ImportJob, context: JobContext) -> tuple[DenseJob | ImportJob, Trained]:
    """The vectors, and the job as it ran: a preset chooses settings once the corpus is counted."""
    if isinstance(job, ImportJob):
        return job, importing.train(job, context)
    with cluster_for(job, context) as (cluster, watched):
        start = Start.prepare(job, watched, cluster)
        words = int(start.corpus.counts.sum())
        job = with_preset(job, words)
        algorithm = import_module(f"wordkiln.training.algorithms.{job.algorithm}")
        trained: Trained = algorithm.train(job.params, start, watched)
    # A sum is finite only if all of its terms are, and it needs no second array.
    with np.errstate(all="ignore"):
        if not all(
            np.isfinite(array.sum()) for array in (trained.vectors, *trained.rotated.values())
        ):
            raise diverged()
    sizes = {"words": words, "documents": start.corpus.documents}
    if start.base:
        sizes["new_words"] = len(trained.vocabulary) - start.inherited
    return job, replace(trained, metrics=sizes | trained.metrics)


def _finish(job: DenseJob | ImportJob, trained: Trained, context: JobContext) -> Built:
    """Align, index and score dense vectors."""
    context.monitor.report(Progress("indexing", 0))
    if context.align_to:
        trained = align(trained, context.align_to)
    arrays = store_dense(trained.vocabulary, trained.vectors, trained.pipeline, trained.subwords)
    metrics: dict[str, Any] = {}
    if job.index == "approximate":
        threads = getattr(job.params, "threads", None) or available_cores()
        graph, metrics = build_graph(arrays, threads, context.monitor)
        arrays |= graph
    if job.evaluation:
        metrics |= evaluate(Embeddings.from_arrays(job.text, arrays), job.evaluation, context)
    vocab_size, dim = trained.vectors.shape
    return Built(
        {**arrays, **trained.rotated, **trained.unrotated},
        dim,
        vocab_size,
        trained.metrics | metrics,
    )
