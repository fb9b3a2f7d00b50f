"""Taking the padding out of trained matrices, within the memory that they have.

A copy would need fresh pages, which cost many times what moving the numbers does.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import as_strided

from wordkiln.jit.arrays import Array
from wordkiln.training.embeddings.trained import Trained

_BLOCK_BYTES = 2**18


def packed(trained: Trained) -> Trained:
    """Return `trained` without padding. Its old matrices must not be used afterwards."""
    everything = [trained.vectors, *trained.rotated.values(), *trained.unrotated.values()]
    if subwords := trained.subwords:
        everything += (part for part in vars(subwords).values() if isinstance(part, np.ndarray))

    def pack(matrix: Array) -> Array:
        sharing = sum(np.may_share_memory(matrix, other) for other in everything)
        return _closed_up(matrix) if sharing == 1 and _is_padded(matrix) else matrix

    rotated = {name: pack(matrix) for name, matrix in trained.rotated.items()}
    return replace(trained, vectors=pack(trained.vectors), rotated=rotated)


def _is_padded(matrix: Array) -> bool:
    if matrix.ndim != 2 or not (matrix.size and matrix.flags.writeable):
        return False
    return matrix.strides[1] == matrix.itemsize and matrix.strides[0] > matrix[0].nbytes


def _closed_up(matrix: Array) -> Array:
    """Move the rows together. They only move down, so no block overwrites a later one."""
    row_bytes = matrix[0].nbytes
    target = as_strided(matrix, strides=(row_bytes, matrix.itemsize))
    step = max(1, _BLOCK_BYTES // row_bytes)
    for at in range(0, len(matrix), step):
        target[at : at + step] = matrix[at : at + step]
    return target
