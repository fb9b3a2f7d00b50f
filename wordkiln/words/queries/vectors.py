"""The query for words' vectors."""

from collections.abc import Container, Hashable, Sequence
from typing import Literal

from pydantic import Field

from wordkiln.core.queries.cost import word_cost_key
from wordkiln.core.queries.fields import Batch, Word, Words, example
from wordkiln.core.queries.request import Answerer, Reply, Request
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.queries.fields import VectorEncoding, encode_vectors
from wordkiln.words.results import WordVector, WordVectors

MissingVector = Literal["error", "zeros", "null"]


class VectorOptions(Request[WordVectors]):
    name = "vectors"
    has_matrix = True

    normalize: bool = False
    """Scale each vector to length 1."""
    missing: MissingVector = "error"
    """Refuse an unknown word, or give zeros or null as its vector."""
    encoding_format: VectorEncoding = "float"

    def cost_cache_key(self) -> Hashable | None:
        return word_cost_key(words[0]) if len(words := self.items()) == 1 else None

    def reply(self, result: WordVectors) -> Reply:
        return encode_vectors(super().reply(result), self.encoding_format)


class VectorsRequest(VectorOptions):
    """The vectors of many words. As npy with `missing: zeros`, this is an embedding matrix."""

    model_config = example(words=["king", "queen"], missing="zeros")
    batch = "words"

    words: Words


class VectorsInUrl(VectorOptions):
    """The vector of each `word`."""

    verb = "GET"
    batch = "word"

    word: Batch[Word] = Field(examples=[["king"]])

    def unknown_word_param(self, known: Container[str]) -> str:
        return "word"


class VectorQueries(Answerer):
    def __getitem__(self, key: str | Sequence[str]) -> Floats:
        """Return a word's vector, or a matrix for a list of words."""
        is_word = isinstance(key, str) or not hasattr(key, "__iter__")
        return self.vector(key) if is_word else self.vectors(key)  # type: ignore[arg-type]

    def vector(self, word: str | int, *, normalize: bool = False) -> Floats:
        """Return a word's vector. An unknown word raises UnknownWord.

        >>> model.vector("king")
        array([1., 1., 0., 0.], dtype=float32)
        """
        vector: Floats = self.vectors([word], normalize=normalize)[0]
        return vector

    def vectors(
        self,
        words: Sequence[str | int],
        *,
        normalize: bool = False,
        missing: MissingVector = "error",
    ) -> Floats:
        """Return a matrix with a row for each word, in order.

        >>> model.vectors(["king", "zebra"], missing="zeros").shape
        (2, 4)
        """
        return self._matrix(VectorsRequest.of(words=words, normalize=normalize, missing=missing))

    def lookup(
        self,
        words: Sequence[str | int],
        *,
        normalize: bool = False,
        missing: MissingVector = "error",
    ) -> list[WordVector]:
        """Return each word's vector, with the key that matched and where the vector came from.

        >>> [(found.key, found.source) for found in model.lookup(["King", "zebra"], missing="null")]
        [('king', 'vocabulary'), (None, 'missing')]
        """
        request = VectorsRequest.of(words=words, normalize=normalize, missing=missing)
        return self._answer(request).data
