"""The query for texts' vectors."""

from collections.abc import Sequence

from wordkiln.core.queries.fields import Document, Documents, example
from wordkiln.core.queries.request import Answerer, Reply, Request
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.queries.fields import (
    Dimensions,
    PoolingChoice,
    VectorEncoding,
    encode_vectors,
)
from wordkiln.vectors.results import Pooling, TextVector, TextVectors


class EmbedRequest(Request[TextVectors]):
    """A vector for each text: the weighted mean of its words' vectors."""

    model_config = example(texts=["the king and the queen"])
    name = "embed"
    batch = "texts"
    has_matrix = True

    texts: Documents
    pooling: PoolingChoice = None
    normalize: bool = False
    """Give each vector length 1. A text with no known word then gets a hashed one, not zeros."""
    dimensions: Dimensions = None
    encoding_format: VectorEncoding = "float"

    def reply(self, result: TextVectors) -> Reply:
        return encode_vectors(super().reply(result), self.encoding_format)


class EmbedQueries(Answerer):
    def embed(
        self,
        texts: Sequence[Document],
        *,
        pooling: Pooling | None = None,
        normalize: bool = False,
        dimensions: int | None = None,
    ) -> Floats:
        """Return a matrix with a row for each text.

        A text with no known word gets zeros, or under `normalize` a unit vector hashed from it.

        >>> model.embed(["the king and the queen"], pooling="mean")
        array([[1. , 0.5, 0.5, 0. ]], dtype=float32)
        """
        options = {"pooling": pooling, "normalize": normalize, "dimensions": dimensions}
        return self._matrix(EmbedRequest.of(texts=texts, **options))

    def text_vectors(
        self,
        texts: Sequence[Document],
        *,
        pooling: Pooling | None = None,
        normalize: bool = False,
        dimensions: int | None = None,
    ) -> list[TextVector]:
        """Return each text's vector, with how many tokens it has and how many of them are known.

        >>> [(row.tokens, row.known) for row in model.text_vectors(["the old king"])]
        [(3, 1)]
        """
        options = {"pooling": pooling, "normalize": normalize, "dimensions": dimensions}
        return self._answer(EmbedRequest.of(texts=texts, **options)).data
