"""The query for texts' term weights, from a `tfidf` model."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from wordkiln.core.queries.fields import Documents, example
from wordkiln.core.queries.request import Reply, Request
from wordkiln.jit.arrays import Array, Floats
from wordkiln.runtime.extras import import_extra
from wordkiln.text.queries import VocabularyQueries
from wordkiln.tfidf.results import SparseRow, TermRows, Weighting
from wordkiln.vectors.queries.fields import VectorEncoding, encode_vectors
from wordkiln.vectors.queries.similarity import SimilarityQueries


class TfidfRequest(Request[TermRows]):
    """Each text's term weights, with columns in scikit-learn's order. Only for `tfidf` models."""

    model_config = example(texts=["the king and the queen"])
    name = "tfidf"
    batch = "texts"
    has_matrix = True
    answered_by = "a model made by tfidf"
    example_model = "wiki-tfidf"

    texts: Documents
    weighting: Weighting = "tfidf"
    dense: bool = False
    """Give every column, including zeros. Asking for npy implies it."""
    encoding_format: VectorEncoding = "float"

    def reply(self, result: TermRows) -> Reply:
        return encode_vectors(super().reply(result), self.encoding_format)


class TermQueries(SimilarityQueries, VocabularyQueries):
    """The methods of a model of the kind `terms`."""

    def tfidf(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> list[SparseRow]:
        """Return, for each text, the columns, the weights and the terms that it has.

        >>> terms.tfidf(["the king"])[0].terms
        ['king', 'the']
        """
        rows = self._answer(TfidfRequest.of(texts=texts, weighting=weighting)).data
        return cast(list[SparseRow], rows)

    def tfidf_dense(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> Floats:
        """Return a float32 matrix with a row for each text and a column for each term.

        >>> terms.tfidf_dense(["the king"], weighting="count")
        array([[0., 1., 0., 0., 1.]], dtype=float32)
        """
        return self._matrix(TfidfRequest.of(texts=texts, weighting=weighting))

    def tfidf_matrix(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> Any:
        """Return a SciPy CSR matrix of float64, as scikit-learn's TfidfVectorizer returns.

        >>> matrix = terms.tfidf_matrix(["the king", "a river"])
        >>> matrix.shape, matrix.nnz
        ((2, 5), 3)
        """
        sparse = import_extra("scipy.sparse", "sklearn", "A sparse matrix")
        parts, width = self._csr(TfidfRequest.of(texts=texts, weighting=weighting))
        return sparse.csr_matrix(parts, shape=(len(parts[2]) - 1, width))

    def _csr(self, request: TfidfRequest) -> tuple[tuple[Array, Array, Array], int]:
        """Return the values, their columns and each row's start; and the number of columns."""
        dim, data = self._answer(request)
        rows = cast(list[SparseRow], data)
        starts = np.cumsum([0, *(len(row.values) for row in rows)])
        values = np.concatenate([np.zeros(0), *(row.values for row in rows)])
        columns = np.concatenate([starts[:0], *(row.indices for row in rows)])
        return (values, columns, starts), dim
