"""The stages before and after an algorithm that makes word vectors."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wordkiln.core.context import Built, JobContext, Progress
from wordkiln.runtime.resources import available_cores
from wordkiln.training.embeddings.alignment import place
from wordkiln.training.embeddings.packing import packed
from wordkiln.training.embeddings.start import Start
from wordkiln.training.embeddings.trained import Trained
from wordkiln.training.epochs import diverged
from wordkiln.training.ivf.build import index_words
from wordkiln.vectors import imported_text
from wordkiln.vectors.spec import DenseJob, TableJob

Train = Callable[[Any, Start, JobContext], Trained]
"""An algorithm's training function, whose first argument is the job's params."""


def build_words(job: DenseJob, context: JobContext, train: Train) -> Built:
    """Count the corpus, let the preset choose settings for its size, train, and finish."""
    start = Start.prepare(job, context)
    words = int(start.corpus.counts.sum())
    job = _with_replaced_width(job, context).with_preset(words).with_vocabulary(start.corpus.words)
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


def _with_replaced_width(job: DenseJob, context: JobContext) -> DenseJob:
    """Return the job with the replaced version's dimension, which a preset might otherwise
    raise."""
    replaced = context.replaces and context.replaces.manifest
    if not (job.preset and replaced) or "dim" in job.params.model_fields_set:
        return job
    if (replaced.algorithm, replaced.spec.get("preset")) != (job.algorithm, job.preset):
        return job
    return job.model_copy(update={"params": job.params.model_copy(update={"dim": replaced.dim})})


def finish_words(job: TableJob, trained: Trained, context: JobContext) -> Built:
    """Align, order, store and index the vectors. `job` is recorded as the one that ran."""
    context.monitor.report(Progress("indexing", 0))
    if job.algorithm == "import" or (context.base and imported_text.FLAG in context.base.arrays):
        flag = {imported_text.FLAG: np.ones(1, np.uint8)}
        trained = replace(trained, unrotated={**trained.unrotated, **flag})
    # Fine-tuning stays in its base's space, and promises to leave some of its vectors as they are.
    base, replaced = context.base, context.replaces
    continues = base and replaced and base.name == replaced.name
    may_rotate = not (continues or getattr(job.params, "freeze", False))
    arrays, metrics = place(trained, job.storage, context, may_rotate=may_rotate)
    if job.index == "approximate":
        threads = getattr(job.params, "threads", None) or available_cores()
        index, recalls = index_words(arrays, threads, context.monitor)
        arrays, metrics = arrays | index, metrics | recalls
    manifest = {
        "kind": "words",
        "spec": job.model_dump(mode="json"),
        "pooling": trained.pooling,
        "subwords": asdict(trained.subwords.hasher) if trained.subwords else None,
    }
    vocab_size, dim = trained.vectors.shape
    return Built(arrays, dim, vocab_size, trained.metrics | metrics, manifest)
