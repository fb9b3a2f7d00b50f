"""Encoding vectors for a response, as base64 or as a `.npy` matrix."""

import base64
import io
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np

from app.large_bodies.responses import PacedResponse as PacedResponse
from app.large_bodies.writing import json_bytes as json_bytes
from app.large_bodies.writing import json_fragments
from wordkiln.jit.arrays import Floats

json_pieces = json_fragments

NPY = "application/x-npy"

Encoding = Literal["float", "base64"]

NPY_REPLY: dict[int | str, dict[str, Any]] = {
    200: {
        "description": f"JSON, or with `Accept: {NPY}` a float32 matrix in the order asked.",
        "content": {NPY: {"schema": {"type": "string", "format": "binary"}}},
    }
}


def encode_vector(vector: Floats | None, encoding: Encoding) -> Floats | str | None:
    if vector is None or encoding == "float":
        return vector
    return base64.b64encode(vector.astype("<f4").tobytes()).decode()


def npy_pieces(rows: int, blocks: Iterable[Floats]) -> Iterator[bytes]:
    """Yield a matrix in the `.npy` format, given at least one block of its rows."""
    for at, block in enumerate(blocks):
        if not at:
            shape, file = (rows, block.shape[1]), io.BytesIO()
            header = {"descr": block.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            yield file.getvalue()
        yield block.tobytes()
