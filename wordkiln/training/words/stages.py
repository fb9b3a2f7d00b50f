"""The stages before and after an algorithm that makes word vectors."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wordkiln.resources import available_cores
from wordkiln.specs.dense import DenseJob
from wordkiln.specs.job import Job
from wordkiln.training.clustering.build import index_words
from wordkiln.training.context import Built, JobContext, Progress
from wordkiln.training.learners.epochs import diverged
from wordkiln.training.words.alignment import align
from wordkiln.training.words.axes import order_axes
from wordkiln.training.words.packing import packed
from wordkiln.training.words.start import Start
from wordkiln.training.words.trained import Trained
from wordkiln.vectors import imported_text
from wordkiln.vectors.embeddings import store_dense
from wordkiln.vectors.matrices import store_matrix

Train = Callable[[Any, Start, JobContext], Trained]
"""Takes the job's params."""


def build_words(job: DenseJob, context: JobContext, train: Train) -> Built:
    """Count the corpus, let the preset choose settings for its size, train, and finish."""
    start = Start.prepare(job, context)
    words = int(start.corpus.counts.sum())
    job = job.with_preset(words)
    trained = packed(train(job.params, start, context))
    sizes = {"words": words, "documents": start.corpus.documents}
    if start.base:
        sizes["new_words"] = len(trained.vocabulary) - start.inherited
    del start  # Indexing should not have to share memory with the corpus.
    # A sum is finite only if all of its terms are, and it needs no second array.
    with np.errstate(all="ignore"):
        arrays = (trained.vectors, *trained.rotated.values())
        if not all(np.isfinite(array.sum()) for array in arrays):
            raise diverged()
    return finish_words(job, replace(trained, metrics=sizes | trained.metrics), context)


def finish_words(job: Job, trained: Trained, context: JobContext) -> Built:
    """Align, order, store and index the vectors. `job` is recorded as the one that ran."""
    context.monitor.report(Progress("indexing", 0))
    if context.align_to:
        trained = align(trained, context.align_to)
    if trained.order_axes:
        trained = order_axes(trained, context.align_to or context.base)
    arrays = store_dense(
        trained.vocabulary, trained.vectors, trained.pipeline, trained.subwords, job.storage
    )
    if job.algorithm == "import" or (context.base and imported_text.FLAG in context.base.arrays):
        arrays[imported_text.FLAG] = np.ones(1, np.uint8)
    metrics: dict[str, Any] = {}
    if job.index == "approximate":
        threads = getattr(job.params, "threads", None) or available_cores()
        index, metrics = index_words(arrays, threads, context.monitor)
        arrays |= index
    manifest = {
        "kind": "words",
        "spec": job.model_dump(mode="json"),
        "pooling": trained.pooling,
        "subwords": asdict(trained.subwords.hasher) if trained.subwords else None,
    }
    arrays |= {**trained.rotated, **trained.unrotated}
    if job.storage == "int8" and "output_weights" in arrays:
        arrays |= store_matrix("output_weights", arrays.pop("output_weights"), "int8")
    vocab_size, dim = trained.vectors.shape
    return Built(arrays, dim, vocab_size, trained.metrics | metrics, manifest)
