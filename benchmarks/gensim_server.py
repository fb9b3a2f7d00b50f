"""The peer for serving: what a user writes today, gensim behind plain FastAPI routes."""

import os
from typing import Annotated, Any

from fastapi import FastAPI, Query
from gensim.models import KeyedVectors

app = FastAPI()
vectors = KeyedVectors.load(os.environ["VECTORS"], mmap=os.environ["MMAP"] or None)
vectors.fill_norms()


@app.get("/vectors")
def vector(word: str) -> dict[str, Any]:
    return {"word": word, "vector": vectors[word].tolist()}


@app.get("/neighbors")
def neighbors(word: str, k: int = 10) -> dict[str, Any]:
    return _results(vectors.most_similar(word, topn=k))


@app.get("/analogy")
def analogy(
    positive: Annotated[list[str], Query()], negative: Annotated[list[str], Query()], k: int = 10
) -> dict[str, Any]:
    return _results(vectors.most_similar(positive, negative, topn=k))


def _results(found: list[tuple[str, float]]) -> dict[str, Any]:
    return {"results": [{"word": word, "score": score} for word, score in found]}
