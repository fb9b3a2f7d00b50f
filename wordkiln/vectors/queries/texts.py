"""Queries on texts: their tokens, their vectors, their order by a query, and what comes next."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from wordkiln.core.queries.fields import (
    Documents,
    K,
    Offset,
    PageSize,
    PoolingChoice,
    Text,
    TextOrTokens,
    Texts,
    example,
)
from wordkiln.core.queries.request import Answerer, Part, Request, as_row, items
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.results import NextWord, Phrase, Pooling, Ranked, Ranking, TextVector

Dimensions = Annotated[
    int | None,
    Field(ge=1, description="Shorten the vectors of a `contrastive` or `distill` model to this."),
]
Document = str | Sequence[str | int]
"""A text, or a list of tokens."""


class TokenizeRequest(Request):
    model_config = example(texts=["The King of New York"])
    name = "tokenize"
    batch = "texts"

    texts: Documents

    def read(self, parts: Sequence[Part]) -> list[list[str]]:
        return list(items(parts, "data"))


class PhrasesRequest(Request):
    name = "phrases"
    verb = "GET"

    offset: Offset = 0
    limit: PageSize = 100

    def read(self, parts: Sequence[Part]) -> list[Phrase]:
        return [as_row(Phrase, item) for item in items(parts, "data")]


class EmbedRequest(Request):
    model_config = example(texts=["the king and the queen"])
    name = "embed"
    batch = "texts"

    texts: Documents
    pooling: PoolingChoice = None
    normalize: bool = False
    """Give each vector length 1. A text with no known word then gets a hashed one, not zeros."""
    dimensions: Dimensions = None

    def read(self, parts: Sequence[Part]) -> list[TextVector]:
        return [as_row(TextVector, item) for item in items(parts, "data")]


class RankRequest(Request):
    model_config = example(query="king", texts=["a river by the city", "the king and the queen"])
    name = "rank"
    batch = "texts"

    query: Text
    texts: Texts
    k: K | None = None
    """How many results. Empty means all."""
    weighting: Ranking | None = None
    """For tf-idf models. Empty means `bm25`."""
    pooling: PoolingChoice = None

    def best(self, ranked: Sequence[Ranked]) -> list[Ranked]:
        """Equal scores keep their order."""
        return sorted(ranked, key=lambda text: -text.score)[: self.k]

    def sent(self) -> dict[str, Any]:
        return {name: value for name, value in super().sent().items() if name != "k"}

    def read(self, parts: Sequence[Part]) -> list[Ranked]:
        """A text's score does not depend on the other texts, so the parts can be merged."""
        return self.best(
            [
                Ranked(start + item["index"], item["score"])
                for start, reply in parts
                for item in reply["results"]
            ]
        )


class NextWordsRequest(Request):
    model_config = example(text="the king of", k=3)
    name = "next_words"

    text: TextOrTokens
    k: K = 10

    def read(self, parts: Sequence[Part]) -> list[NextWord]:
        return [as_row(NextWord, item) for item in items(parts, "results")]


class TextQueries(Answerer):
    def tokenize(self, texts: Sequence[Document]) -> list[list[str]]:
        """Each text as the model's pipeline cuts it.

        >>> model.tokenize(["The King, the river!"])
        [['the', 'king', 'the', 'river']]
        """
        tokens: list[list[str]] = self._answer(TokenizeRequest.of(texts=texts))
        return tokens

    def phrases(self, offset: int = 0, limit: int = 100) -> list[Phrase]:
        """The phrases that `text.phrases` found, best first.

        >>> texts = [f"in{n} new york to{n}" for n in range(50)]
        >>> wordkiln.train(texts, "tfidf", text={"phrases": {}}).phrases()[0].phrase
        'new_york'
        """
        page: list[Phrase] = self._answer(PhrasesRequest.of(offset=offset, limit=limit))
        return page

    def embed(
        self,
        texts: Sequence[Document],
        *,
        pooling: Pooling | None = None,
        normalize: bool = False,
        dimensions: int | None = None,
    ) -> Floats:
        """A matrix with a row for each text.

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
        """Each text's vector, with how many tokens it has and how many of them are known.

        >>> [(row.tokens, row.known) for row in model.text_vectors(["the old king"])]
        [(3, 1)]
        """
        options = {"pooling": pooling, "normalize": normalize, "dimensions": dimensions}
        rows: list[TextVector] = self._answer(EmbedRequest.of(texts=texts, **options))
        return rows

    def rank(
        self,
        query: str,
        texts: Sequence[str],
        k: int | None = None,
        *,
        weighting: Ranking | None = None,
        pooling: Pooling | None = None,
    ) -> list[Ranked]:
        """The texts' places and scores for a query, best first; equal scores keep their order.

        A query with no known word finds nothing.

        >>> [text.index for text in model.rank("lake", ["the king", "the river"])]
        [1, 0]
        """
        request = RankRequest.of(
            query=query, texts=texts, k=k, weighting=weighting, pooling=pooling
        )
        ranked: list[Ranked] = self._answer(request)
        return ranked

    def next_words(self, text: Document, k: int = 10) -> list[NextWord]:
        """The words most likely to follow a text, from an `nnlm` model.

        A `word2vec` model of items gives those most likely to join a basket.

        >>> language = wordkiln.train(["the king rules"] * 500, "nnlm", params={"held_out": 0})
        >>> language.next_words("the king", k=1)[0].word
        'rules'
        """
        words: list[NextWord] = self._answer(NextWordsRequest.of(text=text, k=k))
        return words
