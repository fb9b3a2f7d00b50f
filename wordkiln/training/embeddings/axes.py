"""Ordering the axes by variance, so that the first few numbers of a text's vector stand for it."""

from dataclasses import replace

import numpy as np

from wordkiln.jit.arrays import Array, Floats
from wordkiln.storage.folder import StoredVersion
from wordkiln.training.embeddings.trained import Trained
from wordkiln.vectors.matrices import blocks
from wordkiln.vectors.pooling import pooling_weights
from wordkiln.vectors.truncation import AXES


def order_axes(trained: Trained, reference: StoredVersion | None) -> Trained:
    """Rotate the vectors onto ordered axes, which changes no cosine.

    Vectors that share the space of a `reference` stay in it, and take over its axes, so that their
    short forms compare too. If it has none, the axes are stored and applied to each shortened text.
    """
    if reference and AXES in reference.arrays:
        axes = reference.arrays[AXES]
    else:
        axes = axes_by_variance(trained.vectors, _shares_of_variance(trained))
    if not reference:
        trained, axes = trained.rotate(axes), axes[:0]
    return replace(trained, unrotated={**trained.unrotated, AXES: axes})


def axes_by_variance(vectors: Floats, weights: Array) -> Floats:
    """Return a rotation whose columns are by falling weighted second moment. Rows are not centred.

    It takes one step of subspace iteration from random axes, and so only leans towards the
    principal ones. Those would give the first axes to the commonest topics alone, and a short
    vector could then not tell rare words apart.
    """
    size, dim = vectors.shape
    moments = np.zeros((dim, dim))
    for block in blocks(size, dim):
        rows = vectors[block] * np.sqrt(weights[block])[:, None]
        moments += rows.T @ rows
    axes = np.linalg.qr(moments @ np.random.default_rng(0).normal(size=(dim, dim))).Q
    variances = np.einsum("ij,ij->j", axes, moments @ axes)
    return np.ascontiguousarray(axes[:, np.argsort(-variances, kind="stable")], np.float32)


def _shares_of_variance(trained: Trained) -> Array:
    """Return what each row adds to the variance of text vectors, for independent words."""
    vocabulary = trained.vocabulary
    weights = pooling_weights(vocabulary, np.arange(len(vocabulary)), trained.pooling)
    counts = 1 if vocabulary.counts is None else vocabulary.counts + 1
    return np.asarray(counts * weights**2)
