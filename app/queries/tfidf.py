"""Texts as rows of term weights."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel

from app.queries.encoding import NPY_REPLY, encode_vector
from app.queries.schemas import Reply, Vector, VectorEncoding, query_router
from app.queries.served import ServedSparse, objects
from wordkiln.tfidf.queries import TfidfRequest

router = query_router("texts")


class TfidfBody(TfidfRequest):
    dense: bool = False
    """Give every column, zeros too. Asking for npy implies it."""
    encoding_format: VectorEncoding = "float"


class SparseWeights(BaseModel):
    indices: list[int]
    values: list[float]
    terms: list[str]


class DenseWeights(BaseModel):
    vector: Vector


class TfidfReply(Reply):
    dim: int
    data: list[SparseWeights] | list[DenseWeights]


@router.post("/tfidf", response_model=TfidfReply, responses=NPY_REPLY)
async def tfidf(served: ServedSparse, asked: TfidfBody) -> Response:
    """Each text's term weights, with columns in scikit-learn's order. Only for `tfidf` models."""
    if served.wants_npy:
        return await served.run_matrix(asked)

    def rows(part: TfidfBody) -> list[dict[str, Any]]:
        if not asked.dense:
            return objects(served.answer(part))
        matrix = served.model.content.matrix(part)
        return [{"vector": encode_vector(row, asked.encoding_format)} for row in matrix]

    return await served.run_batch(asked, "data", rows, dim=served.model.dim)
