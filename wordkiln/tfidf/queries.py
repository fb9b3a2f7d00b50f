"""Texts as rows of term weights, from a `tfidf` model."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from wordkiln.core.queries.fields import Documents, example
from wordkiln.core.queries.request import Answerer, Part, Request, items
from wordkiln.jit.arrays import Array, Floats
from wordkiln.runtime.extras import import_extra
from wordkiln.vectors.results import SparseRow, Weighting


class TfidfRequest(Request):
    model_config = example(texts=["the king and the queen"])
    name = "tfidf"
    batch = "texts"

    texts: Documents
    weighting: Weighting = "tfidf"

    def read(self, parts: Sequence[Part]) -> list[SparseRow]:
        return [
            SparseRow(np.array(row["indices"], np.int64), np.array(row["values"]), row["terms"])
            for row in items(parts, "data")
        ]


class TermQueries(Answerer):
    def tfidf(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> list[SparseRow]:
        """For each text, the columns, the weights and the terms that it has.

        >>> terms.tfidf(["the king"])[0].terms
        ['king', 'the']
        """
        rows: list[SparseRow] = self._answer(TfidfRequest.of(texts=texts, weighting=weighting))
        return rows

    def tfidf_dense(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> Floats:
        """A float32 matrix with a row for each text and a column for each term.

        >>> terms.tfidf_dense(["the king"], weighting="count")
        array([[0., 1., 0., 0., 1.]], dtype=float32)
        """
        return self._matrix(TfidfRequest.of(texts=texts, weighting=weighting))

    def tfidf_matrix(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> Any:
        """A SciPy CSR matrix of float64, as scikit-learn's TfidfVectorizer returns.

        >>> matrix = terms.tfidf_matrix(["the king", "a river"])
        >>> matrix.shape, matrix.nnz
        ((2, 5), 3)
        """
        sparse = import_extra("scipy.sparse", "sklearn", "A sparse matrix")
        parts, width = self._csr(TfidfRequest.of(texts=texts, weighting=weighting))
        return sparse.csr_matrix(parts, shape=(len(parts[2]) - 1, width))

    @abstractmethod
    def _csr(self, request: TfidfRequest) -> tuple[tuple[Array, Array, Array], int]:
        """The values, their columns and where each row starts; and the number of columns."""
