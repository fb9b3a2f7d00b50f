"""The peer for pretrained encoders: fastembed with all-MiniLM-L6-v2, alone and behind FastAPI.

Its graph is the float32 ONNX export of the same weights. It reads 256 tokens of a text, as the
model's makers and Wordkiln do, and pads a batch only to its longest text.
"""

import base64
import json
import os
import shutil
from pathlib import Path
from typing import Any

import orjson
from fastapi import FastAPI, Response
from huggingface_hub import hf_hub_download
from pydantic import BaseModel

from wordkiln.encoders.pretrained.libraries import onnx_runtime

NAME = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_SIZES = (1, 4, 16, 64, 256)

_EXPORT = "Xenova/all-MiniLM-L6-v2"
_CHANGES: dict[str, dict[str, Any]] = {
    "config.json": {},
    "special_tokens_map.json": {},
    "tokenizer.json": {"padding": None, "truncation": None},
    "tokenizer_config.json": {"model_max_length": 256},
}


def folder(scratch: Path) -> Path:
    """Return a folder with the model's files, laid out as fastembed expects."""
    if not (made := scratch / "fastembed").exists():
        made.mkdir()
        shutil.copyfile(hf_hub_download(_EXPORT, "onnx/model.onnx"), made / "model.onnx")
        for name, changes in _CHANGES.items():
            settings = json.loads(Path(hf_hub_download(_EXPORT, name)).read_bytes())
            (made / name).write_text(json.dumps(settings | changes))
    return made


def model(scratch: Path, threads: int) -> Any:
    """Return fastembed's `TextEmbedding`."""
    return _open(folder(scratch), threads)


def _open(files: Path, threads: int) -> Any:
    onnx_runtime()  # It turns telemetry off, which must come before fastembed's import.
    from fastembed import TextEmbedding

    place = str(files)
    return TextEmbedding(NAME, place, threads, specific_model_path=place, local_files_only=True)


class Request(BaseModel):
    input: str | list[str]
    encoding_format: str = "float"


def app() -> FastAPI:
    served, encoder = FastAPI(), _open(Path(os.environ["ENCODER"]), int(os.environ["THREADS"]))

    @served.post("/v1/embeddings")
    def embeddings(request: Request) -> Response:
        vectors = (row.astype("<f4") for row in encoder.embed(request.input, batch_size=16))
        packed = request.encoding_format == "base64"
        data = [
            {"index": index, "embedding": base64.b64encode(row).decode() if packed else row}
            for index, row in enumerate(vectors)
        ]
        body = orjson.dumps({"data": data}, option=orjson.OPT_SERIALIZE_NUMPY)
        return Response(body, media_type="application/json")

    return served
