"""Names for the array types that cross module boundaries."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
Counts = NDArray[np.int64]
Bytes = NDArray[np.uint8]

# The stored form of a model or a checkpoint: each entry is one `.npy` file.
Arrays = Mapping[str, Array]


def read_only(array: Array) -> Array:
    """Return a contiguous read-only view, so that Numba compiles each kernel only once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
