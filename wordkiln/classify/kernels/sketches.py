"""Dense rows whose cosines are nearly those of sparse ones, by feature hashing."""

import numpy as np

from wordkiln.classify.kernels.label_scores import Sparse
from wordkiln.jit.arrays import Floats
from wordkiln.jit.decorators import kernel

SKETCH_DIM = 512


@kernel
def sketch_rows(rows: Sparse, known: int) -> Floats:
    """Add each term below `known` to two columns, with a random sign for each."""
    bounds, terms, values = rows
    sketches = np.zeros((len(bounds) - 1, SKETCH_DIM), np.float32)
    for row in range(len(sketches)):
        for at in range(bounds[row], bounds[row + 1]):
            code = (np.int64(terms[at]) + 1) * 0x2545F4914F6CDD1D
            code = (code ^ code >> 29) * 0x2545F4914F6CDD1D
            for shift in (24, 44):
                sign = (terms[at] < known) * (1 - 2 * (code >> shift & 1))
                sketches[row, code >> shift + 1 & SKETCH_DIM - 1] += sign * values[at]
    return sketches
