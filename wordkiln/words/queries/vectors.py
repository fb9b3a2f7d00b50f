"""Queries on words: the vocabulary, vectors and similarity."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from wordkiln.core.queries import fields
from wordkiln.core.queries.fields import (
    Batch,
    Offset,
    OnMissing,
    PageSize,
    are_strings,
    as_list,
    example,
    in_python,
    passing,
)
from wordkiln.core.queries.request import Answerer, Part, Request, as_row, items
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.queries.fields import Side
from wordkiln.vectors.results import (
    Metric,
    Missing,
    MissingVector,
    Query,
    VocabularyPage,
    Word,
    WordVector,
)


def _pair(given: Any) -> Any:
    if isinstance(given, str) or not (
        isinstance(sides := as_list(given), list) and len(sides) == 2
    ):
        raise ValueError('A pair has two sides, like ("king", "queen")')
    return sides


def _are_pairs_of_words(pairs: Any) -> bool:
    return all(type(pair) is tuple and len(pair) == 2 and are_strings(pair) for pair in pairs)


_Pair = Annotated[tuple[Side, Side], in_python(_pair)]


class VocabularyRequest(Request):
    name = "vocabulary"
    verb = "GET"

    prefix: fields.Word = Field("", examples=["ki"])
    """List only the words that begin with this."""
    offset: Offset = 0
    limit: PageSize = 100

    def read(self, parts: Sequence[Part]) -> VocabularyPage:
        words = [as_row(Word, item) for item in items(parts, "data")]
        return VocabularyPage(parts[0].reply["total"], words)


class VectorOptions(Request):
    name = "vectors"

    normalize: bool = False
    """Scale each vector to length 1."""
    missing: MissingVector = "error"
    """Refuse an unknown word, or give zeros or null as its vector."""

    def check_fits_a_matrix(self) -> None:
        if self.missing == "null":
            raise InvalidInput("A matrix has no null rows; set missing to zeros.", param="missing")


class VectorsRequest(VectorOptions):
    model_config = example(words=["king", "queen"], missing="zeros")
    batch = "words"

    words: fields.Words

    def read(self, parts: Sequence[Part]) -> list[WordVector]:
        return [as_row(WordVector, item) for item in items(parts, "data")]


class SimilarityRequest(Request):
    model_config = example(pairs=[["king", "queen"], ["king", {"text": "a royal man"}]])
    name = "similarity"
    batch = "pairs"

    pairs: Annotated[Batch[_Pair], passing(_are_pairs_of_words)]
    metric: Metric = "cosine"
    """The Euclidean score is the distance between the raw vectors."""
    missing: OnMissing = "error"

    def read(self, parts: Sequence[Part]) -> list[float | None]:
        return list(items(parts, "scores"))


class WordQueries(Answerer):
    def vocabulary(self, prefix: str = "", offset: int = 0, limit: int = 100) -> VocabularyPage:
        """A page of the words that begin with `prefix`, most frequent first, and their total.

        >>> [entry.word for entry in model.vocabulary("ki").data]
        ['king']
        """
        page: VocabularyPage = self._answer(
            VocabularyRequest.of(prefix=prefix, offset=offset, limit=limit)
        )
        return page

    def vector(self, word: str | int, *, normalize: bool = False) -> Floats:
        """A word's vector. An unknown word raises UnknownWord.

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
        """A matrix with a row for each word, in order.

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
        """Each word's vector, with the key that matched and where the vector came from.

        >>> [(found.key, found.source) for found in model.lookup(["King", "zebra"], missing="null")]
        [('king', 'vocabulary'), (None, 'missing')]
        """
        request = VectorsRequest.of(words=words, normalize=normalize, missing=missing)
        found: list[WordVector] = self._answer(request)
        return found

    def similarity(self, a: Query, b: Query, *, metric: Metric = "cosine") -> float:
        """The cosine, or the distance, between two words, `{"text": ...}` or vectors.

        >>> round(model.similarity("king", "queen"), 2)
        0.5
        """
        return self.similarities([(a, b)], metric=metric)[0] or 0.0

    def similarities(
        self,
        pairs: Sequence[Sequence[Query]],
        *,
        metric: Metric = "cosine",
        missing: Missing = "error",
    ) -> list[float | None]:
        """The similarity of each pair.

        >>> model.similarities([("king", "river"), ("king", "zebra")], missing="null")
        [0.0, None]
        """
        request = SimilarityRequest.of(pairs=pairs, metric=metric, missing=missing)
        scores: list[float | None] = self._answer(request)
        return scores
