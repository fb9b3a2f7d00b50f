"""Projecting the teacher's vectors to the model's dimensions, by centring and PCA."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.training.kernels.widths import padded

_TEXT_WEIGHT = 0.5
_WHITENING = 0.25
_MIN_VARIANCE = 0.05
_PRIOR_TEXTS = 50
_MAX_ROWS = 10_000


def unit(rows: Floats) -> Floats:
    """Return the rows scaled to length 1. A zero row stays zero."""
    units: Floats = np.divide(rows, lengths(rows).clip(min=1e-12)[:, None], dtype=np.float32)
    return units


def lengths(rows: Floats) -> Floats:
    found: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return found


@dataclass(frozen=True)
class Projection:
    """A centring and a linear map. Texts and single words each have their own centre, since the
    component that they all share says nothing about any one of them."""

    axes: Floats
    """The map, with a column for each of the model's dimensions."""
    word_centre: Floats
    text_centre: Floats

    @classmethod
    def choose(cls, words: Floats, texts: Floats, dim: int) -> Self:
        """The principal axes of the teacher's vectors, each divided by a power of its variance.

        That partial whitening gives more weight to the fine differences between texts.
        """
        words, texts = (unit(rows[:: 1 + len(rows) // _MAX_ROWS]) for rows in (words, texts))
        # The mean of a few rows is largely their own meaning, so it is shrunk towards a prior.
        word_centre = words.sum(0) / np.float32(len(words) + _PRIOR_TEXTS)
        text_centre = (texts.sum(0) + _PRIOR_TEXTS * word_centre) / (len(texts) + _PRIOR_TEXTS)
        words, texts = words - word_centre, texts - text_centre
        covariance = words.T @ words / max(len(words), 1)
        covariance += _TEXT_WEIGHT * texts.T @ texts / (len(texts) + _PRIOR_TEXTS)
        variances, axes = np.linalg.eigh(covariance.astype(np.float64))
        variances, axes = variances[::-1][:dim], axes[:, ::-1][:, :dim]
        shares = np.maximum(variances / max(variances.mean(), 1e-30), _MIN_VARIANCE)
        return cls((axes * shares**-_WHITENING).astype(np.float32), word_centre, text_centre)

    def project(self, vectors: Floats, centre: Floats) -> Floats:
        """Return the projected rows at length 1, padded as the kernels need. Zeros stay zeros."""
        dim = self.axes.shape[1]
        axes = np.pad(self.axes, ((0, 0), (0, padded(dim) - dim)))
        projected = unit(vectors) @ axes
        projected[vectors.any(axis=1)] -= centre @ axes
        return unit(projected)
