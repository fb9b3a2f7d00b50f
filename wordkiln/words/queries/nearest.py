"""Queries for the nearest words: neighbours and analogies."""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from wordkiln.core.queries.cost import word_cost_key
from wordkiln.core.queries.fields import (
    CLOSED,
    Batch,
    Exact,
    K,
    Missing,
    OnMissing,
    TopWords,
    Word,
    Words,
    are_strings,
    example,
    in_python,
    passing,
)
from wordkiln.core.queries.request import Answerer, Request, SingleRequest
from wordkiln.core.specs.base import Spec
from wordkiln.vectors.queries.fields import Query, Side
from wordkiln.words.results import Neighbor

AnalogyQuery = str | Mapping[str, Any]
"""An expression such as `king - man + woman`, `{"expression"}`, or `{"positive", "negative"}`."""
Method = Literal["add", "mul"]
Answers = list[list[Neighbor] | None]
Expression = Annotated[
    Word | None, Field(description='Like `king - man + woman`. Quote words with + or -: `"c++"`.')
]
Sides = Annotated[Batch[Side], passing(are_strings)]
Within = Annotated[
    Words | None, Field(description="Answer from these words only. Unknown ones are passed over.")
]


class Analogy(TypedDict, total=False):
    __pydantic_config__ = CLOSED  # type: ignore[misc]
    positive: Sides
    negative: Sides
    expression: Expression


def _analogy(given: Any) -> Any:
    if isinstance(given, Mapping):
        return {name: part for name, part in given.items() if part is not None}
    return {"expression": given} if isinstance(given, str) else given


class NearestOptions(Spec):
    # A long list of distinct words only churns the parser's cache of strings.
    model_config = ConfigDict(cache_strings="keys")
    reply_field: ClassVar[str] = "results"

    k: K = 10
    top_words: TopWords = None
    exact: Exact = False


class NeighborsRequest(NearestOptions, Request[Answers]):
    """The neighbours of many words, texts or vectors."""

    model_config = example(queries=["king", {"text": "a river by the city"}], k=3)
    name = "neighbors"
    batch = "queries"

    queries: Sides
    within: Within = None
    exclude: Words = Field(default_factory=list)
    """Never answer with these words."""
    missing: OnMissing = "error"

    def cost_cache_key(self) -> Hashable | None:
        if len(self.queries) != 1 or self.within is not None or self.exclude:
            return None
        word = self.queries[0]
        key = word_cost_key(word) if type(word) is str else None
        return key and (key, self.k, self.top_words)


class OneWordsNeighbors(NearestOptions, SingleRequest[list[Neighbor]]):
    """The words with the highest cosine to a word."""

    name = "neighbors"

    word: Word = Field(examples=["king"])

    def as_batch(self) -> NeighborsRequest:
        return NeighborsRequest.of(
            queries=[self.word], k=self.k, top_words=self.top_words, exact=self.exact
        )

    def unknown_word_param(self, known: Container[str]) -> str:
        return "word"


class AnalogyOptions(NearestOptions):
    method: Method = "add"
    """3CosAdd or 3CosMul."""


class AnalogyRequest(AnalogyOptions, Request[Answers]):
    """The answers to many analogies."""

    model_config = example(queries=[{"expression": "king - man + woman"}], k=3)
    name = "analogy"
    batch = "queries"

    queries: Batch[Annotated[Analogy, in_python(_analogy)]]
    within: Within = None
    missing: OnMissing = "error"


class OneAnalogy(AnalogyOptions, SingleRequest[list[Neighbor]]):
    """The words nearest to the positive words less the negative ones, other than those words."""

    name = "analogy"

    positive: Batch[Word] = Field([], examples=[["king", "woman"]])
    negative: Batch[Word] = Field([], examples=[["man"]])
    expression: Expression = None

    def as_batch(self) -> AnalogyRequest:
        options = dict(vars(self))
        query = {name: options.pop(name) for name in ("positive", "negative", "expression")}
        return AnalogyRequest.of(queries=[query], **options)


class NearestQueries(Answerer):
    def neighbors(
        self,
        query: Query,
        k: int = 10,
        *,
        within: Iterable[str | int] | None = None,
        exclude: Iterable[str | int] = (),
        top_words: int | None = None,
        exact: bool = False,
    ) -> list[Neighbor]:
        """Return the `k` words with the highest cosine to a word, a `{"text": ...}` or a vector.

        A list of words is a basket, and stands for their weighted mean. No word of the query is
        among its neighbours.

        >>> model.neighbors("river", k=1)[0].word
        'lake'
        >>> [near.word for near in model.neighbors(["king", "queen"], within=["king", "man", "x"])]
        ['man']
        """
        [found] = self.neighbors_batch(
            [query], k, within=within, exclude=exclude, top_words=top_words, exact=exact
        )
        return found or []

    def neighbors_batch(
        self,
        queries: Sequence[Query],
        k: int = 10,
        *,
        within: Iterable[str | int] | None = None,
        exclude: Iterable[str | int] = (),
        top_words: int | None = None,
        exact: bool = False,
        missing: Missing = "error",
    ) -> Answers:
        """Return the neighbours of many queries, which share passes over the vectors.

        >>> [found[0].word for found in model.neighbors_batch(["river", "king"], k=1)]
        ['lake', 'man']
        """
        options = {"top_words": top_words, "exact": exact, "missing": missing}
        return self._answer(
            NeighborsRequest.of(queries=queries, k=k, within=within, exclude=exclude, **options)
        )

    def analogy(
        self,
        positive: str | Sequence[str | int],
        negative: Sequence[str | int] = (),
        k: int = 10,
        *,
        method: Method = "add",
        within: Iterable[str | int] | None = None,
        top_words: int | None = None,
        exact: bool = False,
    ) -> list[Neighbor]:
        """Return the words nearest to a sum.

        `positive` is a list of words, or the whole expression.

        >>> model.analogy("king - man + woman")[0].word
        'queen'
        """
        field = "expression" if isinstance(positive, str) else "positive"
        query = {field: positive, "negative": negative}
        [found] = self.analogy_batch(
            [query], k, method=method, within=within, top_words=top_words, exact=exact
        )
        return found or []

    def analogy_batch(
        self,
        queries: Sequence[AnalogyQuery],
        k: int = 10,
        *,
        method: Method = "add",
        within: Iterable[str | int] | None = None,
        top_words: int | None = None,
        exact: bool = False,
        missing: Missing = "error",
    ) -> Answers:
        """Answer many analogies, each an expression or `{"positive": [...], "negative": [...]}`.

        >>> model.analogy_batch(["queen - woman + man"], k=1)[0][0].word
        'king'
        """
        options = {"method": method, "top_words": top_words, "exact": exact, "missing": missing}
        return self._answer(AnalogyRequest.of(queries=queries, k=k, within=within, **options))
