"""The peer for hybrid search: bm25s and NumPy behind a plain FastAPI route."""

import os
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
from fastapi import FastAPI

from benchmarks.search_peers import english_tokens

app = FastAPI()
folder = Path(os.environ["INDEX"])
index = bm25s.BM25.load(folder, load_corpus=True)
documents = np.load(folder / "documents.npy")
with np.load(folder / "table.npz") as saved:
    table = dict(zip(saved["words"].tolist(), saved["vectors"], strict=True))


@app.get("/search")
def search(q: str, k: int = 10) -> dict[str, Any]:
    [tokens] = english_tokens([q])
    if not (known := [table[token] for token in tokens if token in table]):
        return {"results": []}
    scores = _standardised(index.get_scores(tokens)) + _standardised(documents @ sum(known))
    best = np.argpartition(scores, -k)[-k:]
    best = best[np.argsort(-scores[best])].tolist()
    return {"results": [index.corpus[row] | {"score": float(scores[row])} for row in best]}


def _standardised(scores: Any) -> Any:
    return (scores - scores.mean()) / (scores.std() or 1)
