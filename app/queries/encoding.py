"""Vectors as bytes, and sending bytes no faster than the client takes them."""

import base64
import io
from typing import Any, Literal

import numpy as np
from fastapi import Response
from starlette.types import Receive, Scope, Send

from wordkiln.arrays import Floats

NPY = "application/x-npy"

Encoding = Literal["float", "base64"]

NPY_REPLY: dict[int | str, dict[str, Any]] = {
    200: {
        "description": f"JSON, or with `Accept: {NPY}` a float32 matrix in the order asked.",
        "content": {NPY: {"schema": {"type": "string", "format": "binary"}}},
    }
}

_PIECE = 2**20


def encode_vector(vector: Floats | None, encoding: Encoding) -> Floats | str | None:
    if vector is None or encoding == "float":
        return vector
    return base64.b64encode(vector.astype("<f4").tobytes()).decode()


def npy_bytes(matrix: Floats) -> bytes:
    file = io.BytesIO()
    np.save(file, matrix, allow_pickle=False)
    return file.getvalue()


class PacedResponse(Response):
    """A version's reply. The server buffers whatever it is handed, so a large body goes in pieces:
    the request then counts as under way for as long as its reply holds memory."""

    status_code = 200
    background = None

    def __init__(self, body: bytes, media_type: str, version: str) -> None:
        self.body = body
        self.raw_headers = [
            (b"content-length", b"%d" % len(body)),
            (b"content-type", media_type.encode()),
            (b"x-model-version", version.encode()),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        for start in range(0, len(self.body), _PIECE):
            piece, more = self.body[start : start + _PIECE], start + _PIECE < len(self.body)
            await send({"type": "http.response.body", "body": piece, "more_body": more})
