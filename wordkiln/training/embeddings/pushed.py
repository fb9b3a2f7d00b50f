"""Aligning word vectors that are already in their stored form, as a pushed version's are."""

from dataclasses import replace

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.runtime.resources import available_cores
from wordkiln.storage.folder import StoredVersion
from wordkiln.training.embeddings.alignment import Placed, place
from wordkiln.training.embeddings.trained import Trained
from wordkiln.training.ivf.build import index_words
from wordkiln.vectors import imported_text
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.ivf import EFFORTS
from wordkiln.vectors.matrices import Storage, has_matrix, open_matrix
from wordkiln.vectors.truncation import AXES

# The matrices beside the vectors whose last axis lies in their space, by algorithm.
_ROTATED = {"nnlm": ("boundary", "hidden_weights"), "distill": ("teacher_axes",)}


def place_pushed(version: StoredVersion, context: JobContext) -> Placed:
    """Like `place`. A version that needs no rotation keeps its arrays, byte for byte."""
    arrays = dict(version.arrays)
    storage: Storage = "float32" if "vectors" in arrays else "int8"
    placed = place(_as_trained(version), storage, context, may_rotate=True)
    if "alignment" not in placed.metrics:
        return Placed(arrays, placed.metrics)
    context.monitor.warn(
        f"The vectors were rotated onto {placed.metrics['alignment']['to']}, so they differ from "
        "those of the model that was pushed. Pull the new version to embed texts with it elsewhere."
    )
    arrays, metrics = arrays | placed.arrays, placed.metrics
    if EFFORTS in arrays:
        arrays = {name: array for name, array in arrays.items() if not name.startswith("cluster_")}
        index, recalls = index_words(arrays, available_cores(), context.monitor)
        arrays, metrics = arrays | index, metrics | recalls
    return Placed(arrays, metrics)


def _as_trained(version: StoredVersion) -> Trained:
    embeddings, arrays = Embeddings.from_version(version), version.arrays
    if subwords := embeddings.subwords:
        subwords = replace(
            subwords,
            bucket_rows=np.asarray(subwords.bucket_rows),
            word_rows=np.asarray(subwords.word_rows),
        )
    names = _ROTATED.get(version.manifest.algorithm, ("output_weights",))
    return Trained(
        embeddings.vocabulary,
        embeddings.vectors,
        embeddings.pipeline,
        subwords,
        {name: np.asarray(open_matrix(name, arrays)) for name in names if has_matrix(name, arrays)},
        {name: arrays[name] for name in arrays.keys() & {imported_text.FLAG}},
        pooling=embeddings.pooling,
        order_axes=AXES in arrays,
    )
