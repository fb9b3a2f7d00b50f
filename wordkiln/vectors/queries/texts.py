"""The query for texts' vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordkiln.core.queries.fields import Document, Documents, example
from wordkiln.core.queries.request import Answerer, Reply, Request
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.queries.fields import (
    Dimensions,
    PoolingChoice,
    VectorEncoding,
    encode_vectors,
)
from wordkiln.vectors.results import EncodedText, InputType, Pooling, TextVector, TextVectors


class EmbedRequest(Request[TextVectors]):
    """A vector for each text: the weighted mean of its words' vectors, or an encoder's output."""

    model_config = example(texts=["the king and the queen"])
    name = "embed"
    batch = "texts"
    has_matrix = True

    texts: Documents
    pooling: PoolingChoice = None
    normalize: bool = False
    """Give each vector length 1. A text with no known word then gets a hashed one, not zeros."""
    dimensions: Dimensions = None
    input_type: InputType | None = None
    """Chooses an encoder's prompt. Word vectors embed queries and documents alike."""
    truncate: bool = True
    """Embed the start of a text that is too long for an encoder. False refuses the text."""
    encoding_format: VectorEncoding = "float"

    def as_matrix(self, result: TextVectors) -> Floats:
        return np.array([row.vector for row in result.data], np.float32).reshape(-1, result.dim)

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
        input_type: InputType | None = None,
        truncate: bool = True,
    ) -> Floats:
        """Return a matrix with a row for each text.

        A text with no known word gets zeros, or under `normalize` a unit vector hashed from it.
        An encoder puts its prompt for `input_type` first, and reads only the start of a text that
        is too long, unless `truncate` is False.

        >>> model.embed(["the king and the queen"], pooling="mean")
        array([[1. , 0.5, 0.5, 0. ]], dtype=float32)
        """
        options: dict[str, Any] = {"input_type": input_type, "truncate": truncate}
        options |= {"pooling": pooling, "normalize": normalize, "dimensions": dimensions}
        return self._matrix(EmbedRequest.of(texts=texts, **options))

    def text_vectors(
        self,
        texts: Sequence[Document],
        *,
        pooling: Pooling | None = None,
        normalize: bool = False,
        dimensions: int | None = None,
        input_type: InputType | None = None,
        truncate: bool = True,
    ) -> list[EncodedText | TextVector]:
        """Return each text's vector, with how many tokens it has and how many of them are known.

        An encoder's rows also say whether the text was `truncated`.

        >>> [(row.tokens, row.known) for row in model.text_vectors(["the old king"])]
        [(3, 1)]
        """
        options: dict[str, Any] = {"input_type": input_type, "truncate": truncate}
        options |= {"pooling": pooling, "normalize": normalize, "dimensions": dimensions}
        return self._answer(EmbedRequest.of(texts=texts, **options)).data
