"""Rotating a new version onto an earlier one, so that their vectors can be compared."""

from dataclasses import replace

import numpy as np

from wordkiln.artifacts.folder import StoredVersion
from wordkiln.errors import InvalidInput
from wordkiln.models.compatibility import check_alignment
from wordkiln.training.words.trained import Trained
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import best_rotation, mean_cosine
from wordkiln.vectors.shared_words import shared_rows


def align(trained: Trained, target: StoredVersion) -> Trained:
    check_alignment(trained.vectors.shape[1], target)
    earlier = Embeddings.from_version(target)
    pairs = shared_rows(trained.vocabulary, earlier.vocabulary)
    is_nonzero = np.asarray(trained.vectors.any(axis=1))
    pairs = pairs[is_nonzero[pairs[:, 0]] & (earlier.norms[pairs[:, 1]] > 0)]
    if not len(pairs):
        raise InvalidInput(
            f"The new version shares no word with {target.name}, so it cannot be aligned to it. "
            "Choose a version with the same language and text settings, or remove align_to.",
            param="align_to",
        )
    rotation = best_rotation(trained.vectors, earlier.vectors, pairs)
    turned = trained.turned(rotation)
    fit = {
        "to": target.name,
        "shared_words": len(pairs),
        "mean_cosine_before": mean_cosine(trained.vectors, earlier.vectors, pairs),
        "mean_cosine": mean_cosine(turned.vectors, earlier.vectors, pairs),
    }
    return replace(turned, metrics=trained.metrics | {"alignment": fit})
