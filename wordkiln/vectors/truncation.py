"""Text vectors with fewer dimensions, from a version whose axes are ordered by variance."""

import numpy as np

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Arrays, Floats

AXES = "axes"
"""The array whose columns are the axes, in order. It is empty if the vectors lie on them."""


def shorten(vectors: Floats, dimensions: int, arrays: Arrays) -> Floats:
    dim = vectors.shape[1]
    if dimensions > dim:
        raise InvalidInput(
            f"The model has {dim} dimensions. Ask for no more, or leave dimensions out.",
            param="dimensions",
        )
    if AXES not in arrays:
        raise InvalidInput(
            f"The model has {dim} dimensions, and its vectors lose their meaning when truncated. "
            "Leave dimensions out, or train with contrastive or distill, whose vectors do not.",
            param="dimensions",
        )
    axes = arrays[AXES]
    if len(axes):
        return np.asarray(vectors @ axes[:, :dimensions])
    return np.ascontiguousarray(vectors[:, :dimensions])
