"""The peer for text vectors: a sentence encoder on ONNX Runtime, alone and behind FastAPI."""

import base64
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel
from tokenizers import Tokenizer

from wordkiln.encoders.train.distill.teacher import onnx_runtime
from wordkiln.jit.arrays import Floats

_BATCH = 16


class Encoder:
    """An encoder that sorts texts by length to limit padding, and runs one batch on each core."""

    def __init__(self, folder: Path, threads: int) -> None:
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = runtime.InferenceSession(folder / "onnx/model.onnx", options)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._threads = ThreadPoolExecutor(threads)

    def embed(self, texts: list[str]) -> Floats:
        encoded = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]
        order = np.argsort([*map(len, encoded)])
        batches = (
            [encoded[i] for i in order[at : at + _BATCH]] for at in range(0, len(encoded), _BATCH)
        )
        vectors = np.concatenate([*self._threads.map(self._run, batches)])[np.argsort(order)]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _run(self, encoded: list[list[int]]) -> Floats:
        ids = np.array([row + [0] * (len(encoded[-1]) - len(row)) for row in encoded])
        mask = np.sign(ids)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        [states] = self._session.run(None, inputs)
        return np.asarray(np.einsum("tpd,tp->td", states, mask.astype(np.float32)))


class Request(BaseModel):
    input: list[str]
    encoding_format: str = "float"


def app() -> FastAPI:
    served, encoder = FastAPI(), Encoder(Path(os.environ["ENCODER"]), int(os.environ["THREADS"]))

    @served.post("/v1/embeddings")
    def embeddings(request: Request) -> Response:
        packed = request.encoding_format == "base64"
        data = [
            {"index": index, "embedding": base64.b64encode(row).decode() if packed else row}
            for index, row in enumerate(encoder.embed(request.input))
        ]
        body = orjson.dumps({"data": data}, option=orjson.OPT_SERIALIZE_NUMPY)
        return Response(body, media_type="application/json")

    return served
