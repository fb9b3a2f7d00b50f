"""The queries that compare words and texts: in pairs, or many with one query."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field

from wordkiln.core.queries.fields import (
    Batch,
    K,
    Missing,
    OnMissing,
    Text,
    Texts,
    are_strings,
    as_list,
    example,
    in_python,
    passing,
)
from wordkiln.core.queries.request import Answerer, Part, Reply, Request, SingleRequest
from wordkiln.vectors.queries.fields import PoolingChoice, Query, Side
from wordkiln.vectors.results import Metric, Pooling, Ranked, Ranking, TruncatedRanked


def _pair(given: Any) -> Any:
    if isinstance(given, str) or not (
        isinstance(sides := as_list(given), list) and len(sides) == 2
    ):
        raise ValueError('A pair has two sides, like ("king", "queen")')
    return sides


def _are_pairs_of_words(pairs: Any) -> bool:
    return all(type(pair) is tuple and len(pair) == 2 and are_strings(pair) for pair in pairs)


_Pair = Annotated[tuple[Side, Side], in_python(_pair)]
_Metric = Annotated[
    Metric, Field(description="The Euclidean score is the distance between the raw vectors.")
]


class Scores(list[float | None]):
    """An encoder's scores, with whether it read only the start of a text of each pair."""

    truncated: list[bool]


class SimilarityRequest(Request[list[float | None]]):
    """The similarity of each pair. A side is a word, a text or a vector."""

    model_config = example(pairs=[["king", "queen"], ["king", {"text": "a royal man"}]])
    name = "similarity"
    batch = "pairs"
    reply_field = "scores"
    more_reply_fields: ClassVar[dict[str, Any]] = {"truncated": (list[bool] | None, None)}

    pairs: Annotated[Batch[_Pair], passing(_are_pairs_of_words)]
    metric: _Metric = "cosine"
    missing: OnMissing = "error"

    def reply(self, result: list[float | None]) -> Reply:
        more = {"truncated": result.truncated} if isinstance(result, Scores) else {}
        return {self.reply_field: [*result], **more}


class OneSimilarity(SingleRequest[float]):
    """The similarity of two words. A tf-idf model takes them as texts."""

    name = "similarity"
    reply_field = "score"

    a: Text = Field(examples=["king"])
    b: Text = Field(examples=["queen"])
    metric: _Metric = "cosine"

    def as_batch(self) -> SimilarityRequest:
        return SimilarityRequest.model_construct(pairs=[(self.a, self.b)], metric=self.metric)

    def unknown_word_param(self, known: Container[str]) -> str:
        return "b" if self.a in known else "a"


class RankRequest(Request[list[Ranked]]):
    """The texts in order of how well they match a query.

    A tf-idf model scores by BM25 or by cosine, and other kinds by the cosine of text vectors. A
    result has `truncated` if an encoder read only the start of its text or of the query.
    """

    model_config = example(query="king", texts=["a river by the city", "the king and the queen"])
    name = "rank"
    batch = "texts"
    reply_field = "results"

    query: Text
    texts: Texts
    k: K | None = None
    """How many results. Empty means all."""
    weighting: Ranking | None = None
    """For tf-idf models. Empty means `bm25`."""
    pooling: PoolingChoice = None

    def best(self, scores: Iterable[float]) -> list[Ranked]:
        """Return the `k` best of the texts that have these scores. Ties keep their order."""
        return sorted(map(Ranked._make, enumerate(scores)), key=lambda text: -text.score)[: self.k]

    def reply(self, result: list[Ranked]) -> Reply:
        reply = super().reply(result)
        for hit, row in zip(result, reply["results"], strict=True):
            if type(hit) is TruncatedRanked:
                row["truncated"] = True
        return reply

    def sent(self) -> dict[str, Any]:
        return {name: value for name, value in super().sent().items() if name != "k"}

    def merge(self, parts: Iterable[Part]) -> Iterator[Reply]:
        """A text's score does not depend on the other texts, so the parts are sorted together."""
        rows = [
            row | {"index": start + row["index"]}
            for start, reply in parts
            for row in reply["results"]
        ]
        yield {"results": sorted(rows, key=lambda row: -row["score"])[: self.k]}


class SimilarityQueries(Answerer):
    def similarity(self, a: Query, b: Query, *, metric: Metric = "cosine") -> float:
        """Return the cosine, or the distance, between two words, `{"text": ...}` or vectors.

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
        """Return the similarity of each pair.

        >>> model.similarities([("king", "river"), ("king", "zebra")], missing="null")
        [0.0, None]
        """
        request = SimilarityRequest.of(pairs=pairs, metric=metric, missing=missing)
        return self._answer(request)

    def rank(
        self,
        query: str,
        texts: Sequence[str],
        k: int | None = None,
        *,
        weighting: Ranking | None = None,
        pooling: Pooling | None = None,
    ) -> list[Ranked]:
        """Return the texts' places and scores for a query, best first; equal scores keep their
        order.

        A query with no known word finds nothing.

        >>> [text.index for text in model.rank("lake", ["the king", "the river"])]
        [1, 0]
        """
        request = RankRequest.of(
            query=query, texts=texts, k=k, weighting=weighting, pooling=pooling
        )
        return self._answer(request)
