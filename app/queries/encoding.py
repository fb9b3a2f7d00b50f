"""Replies as bytes, and sending bytes no faster than the client takes them."""

import asyncio
import base64
import io
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
import orjson
from fastapi import Response
from starlette.types import Receive, Scope, Send

from wordkiln.jit.arrays import Floats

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


def json_bytes(content: Any) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def json_pieces(fields: dict[str, Any]) -> Iterator[bytes]:
    """A JSON object. An iterator of lists is written as one list, before later fields are read."""
    for at, (name, value) in enumerate(fields.items()):
        yield b'%b"%b":' % (b"," if at else b"{", name.encode())
        if not isinstance(value, Iterator):
            yield json_bytes(value)
            continue
        yield b"["
        for place, items in enumerate(filter(None, value)):
            yield b"," if place else b""
            yield json_bytes(items)[1:-1]
        yield b"]"
    yield b"}"


def npy_pieces(rows: int, blocks: Iterable[Floats]) -> Iterator[bytes]:
    """One matrix, from at least one block of its rows."""
    for at, block in enumerate(blocks):
        if not at:
            shape, file = (rows, block.shape[1]), io.BytesIO()
            header = {"descr": block.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            yield file.getvalue()
        yield block.tobytes()


class PacedResponse(Response):
    """A version's reply. The server buffers whatever it is handed, so a large body goes in pieces:
    the request then counts as under way for as long as its reply holds memory."""

    status_code = 200
    background = None

    def __init__(self, pieces: list[bytes], size: int, media_type: str, version: str) -> None:
        self._pieces, self._size = pieces, size
        self.raw_headers = [
            (b"content-length", b"%d" % size),
            (b"content-type", media_type.encode()),
            (b"x-model-version", version.encode()),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        if self._size <= _PIECE:
            await send({"type": "http.response.body", "body": b"".join(self._pieces)})
            return
        for piece in self._pieces:
            for start in range(0, len(piece), _PIECE):
                body = piece[start : start + _PIECE]
                await send({"type": "http.response.body", "body": body, "more_body": True})
                await asyncio.sleep(0)  # A client that keeps up would never make `send` wait.
        await send({"type": "http.response.body", "body": b""})
