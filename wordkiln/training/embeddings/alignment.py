"""Rotating a new version onto an earlier one, so that their vectors can be compared."""

from typing import Any, NamedTuple

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.comparison import shared_rows
from wordkiln.training.embeddings import stored_vectors
from wordkiln.training.embeddings.axes import order_axes
from wordkiln.training.embeddings.trained import Trained
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import best_rotation, mean_cosine
from wordkiln.vectors.matrices import Storage
from wordkiln.vectors.spec import check_alignment

# Vectors whose mean cosine a rotation would raise by less than this are already in the space.
_LEAST_GAIN = 0.001


class Placed(NamedTuple):
    """The stored form of word vectors, with the metrics of their alignment."""

    arrays: dict[str, Array]
    metrics: dict[str, Any]


def place(trained: Trained, storage: Storage, context: JobContext, *, may_rotate: bool) -> Placed:
    """Store vectors in the space of `align_to`, else of the version that they replace.

    Without `may_rotate`, only `align_to` rotates them. They also keep their own space if the
    replaced version's stored vectors would not work even after the rotation.
    """
    target, replaced = context.align_to, context.replaces
    if target:
        aligned = _align(trained, target)
        return _store(aligned.rotated, storage, target, replaced, aligned.fit)
    if replaced and may_rotate and (found := _alignment(trained, replaced)):
        rotated, fit = found if found.is_needed else (trained, None)
        placed = _store(rotated, storage, replaced, replaced, fit)
        if not stored_vectors.shortfall(placed.metrics[stored_vectors.METRIC]):
            return placed
    return _store(trained, storage, context.base, replaced, None)


class _Alignment(NamedTuple):
    rotated: Trained
    fit: dict[str, Any]

    @property
    def is_needed(self) -> bool:
        return bool(self.fit["mean_cosine"] - self.fit["mean_cosine_before"] >= _LEAST_GAIN)


def _align(trained: Trained, target: StoredVersion) -> _Alignment:
    check_alignment(trained.vectors.shape[1], target.name, target.manifest)
    if (alignment := _alignment(trained, target)) is None:
        raise InvalidInput(
            f"The new version shares no word with {target.name}, so it cannot be aligned to it. "
            "Choose a version with the same language and text settings, or remove align_to.",
            param="align_to",
        )
    return alignment


def _alignment(trained: Trained, target: StoredVersion) -> _Alignment | None:
    """Return the best rotation onto `target`, or None if the widths differ or no word is shared."""
    if trained.vectors.shape[1] != target.manifest.dim:
        return None
    earlier = Embeddings.from_version(target)
    pairs = shared_rows(trained.vocabulary, earlier.vocabulary)
    is_nonzero = np.asarray(trained.vectors.any(axis=1))
    pairs = pairs[is_nonzero[pairs[:, 0]] & (earlier.norms[pairs[:, 1]] > 0)]
    if not len(pairs):
        return None
    rotated = trained.rotate(best_rotation(trained.vectors, earlier.vectors, pairs))
    fit = {
        "to": target.name,
        "shared_words": len(pairs),
        "mean_cosine_before": mean_cosine(trained.vectors, earlier.vectors, pairs),
        "mean_cosine": mean_cosine(rotated.vectors, earlier.vectors, pairs),
    }
    return _Alignment(rotated, fit)


def _store(
    trained: Trained,
    storage: Storage,
    space: StoredVersion | None,
    replaced: StoredVersion | None,
    fit: dict[str, Any] | None,
) -> Placed:
    """Return the stored form of vectors that lie in the space of the version `space`."""
    if trained.order_axes:
        trained = order_axes(trained, space)
    arrays = trained.arrays(storage)
    metrics = {"alignment": fit} if fit else {}
    if replaced:
        embeddings = Embeddings(trained.pipeline, arrays, pooling=trained.pooling)
        metrics[stored_vectors.METRIC] = stored_vectors.measure(replaced, embeddings)
    return Placed(arrays, metrics)
