"""Writing a reply as a `.npy` matrix."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Floats

NPY = "application/x-npy"


NPY_REPLY: dict[int | str, dict[str, Any]] = {
    200: {
        "description": f"JSON, or with `Accept: {NPY}` a float32 matrix in the order asked.",
        "content": {NPY: {"schema": {"type": "string", "format": "binary"}}},
    }
}


def npy_fragments(rows: int, blocks: Iterable[Floats]) -> Iterator[bytes]:
    """Yield a matrix in the `.npy` format, given at least one block of its rows."""
    for at, block in enumerate(blocks):
        if not at:
            shape, file = (rows, block.shape[1]), io.BytesIO()
            header = {"descr": block.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            yield file.getvalue()
        yield block.tobytes()
