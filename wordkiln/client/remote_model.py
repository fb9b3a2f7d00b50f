"""`RemoteModel`: the query methods of `wordkiln.Model`, answered by a server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from wordkiln.arrays import Floats
from wordkiln.client.model_routes import ModelRoutes, as_list
from wordkiln.client.uploads import PathLike
from wordkiln.errors import InvalidInput
from wordkiln.vectors.results import (
    AnalogyQuery,
    Axis,
    Method,
    Metric,
    Missing,
    MissingVector,
    Neighbor,
    NextWord,
    OddOneOut,
    Phrase,
    Point,
    Pooling,
    Query,
    Ranked,
    Ranking,
    SparseRow,
    TextVector,
    VocabularyPage,
    Weighting,
    Word,
    WordVector,
)

Result = TypeVar("Result", bound=NamedTuple)


class RemoteModel:
    """A ref on a server. However large a call's batch, one version answers all of it."""

    def __init__(self, routes: ModelRoutes) -> None:
        self._routes = routes
        self.ref = routes.ref

    def __repr__(self) -> str:
        return f"<RemoteModel {self.ref} at {self._routes.connection.url}>"

    def pin(self) -> "RemoteModel":
        """The version that this ref means now, which stays the same when an alias moves."""
        return RemoteModel(replace(self._routes, ref="{model}@{version}".format_map(self.info())))

    def info(self) -> dict[str, Any]:
        return dict(self._routes.get(""))

    @property
    def dim(self) -> int:
        return int(self.info()["dim"])

    def vocabulary(self, prefix: str = "", offset: int = 0, limit: int = 100) -> VocabularyPage:
        page = self._routes.get("/vocabulary", prefix=prefix, offset=offset, limit=limit)
        return VocabularyPage(page["total"], [_read(Word, entry) for entry in page["data"]])

    def vector(self, word: str, *, normalize: bool = False) -> Floats:
        vector: Floats = self.vectors([word], normalize=normalize)[0]
        return vector

    def vectors(
        self, words: Sequence[str], *, normalize: bool = False, missing: MissingVector = "error"
    ) -> Floats:
        return self._routes.matrix("/vectors", words=words, normalize=normalize, missing=missing)

    def lookup(
        self, words: Sequence[str], *, normalize: bool = False, missing: MissingVector = "error"
    ) -> list[WordVector]:
        rows = self._routes.rows(
            "/vectors", "data", words=words, normalize=normalize, missing=missing
        )
        return [_read(WordVector, row) for row in rows]

    def similarity(self, a: Query, b: Query, *, metric: Metric = "cosine") -> float:
        return self.similarities([(a, b)], metric=metric)[0] or 0.0

    def similarities(
        self,
        pairs: Sequence[Sequence[Query]],
        *,
        metric: Metric = "cosine",
        missing: Missing = "error",
    ) -> list[float | None]:
        sides = [[_side(query) for query in as_list(pair, "a pair")] for pair in pairs]
        return self._routes.rows(
            "/similarity", "scores", pairs=sides, metric=metric, missing=missing
        )

    def neighbors(
        self,
        query: Query,
        k: int = 10,
        *,
        within: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        top_words: int | None = None,
        exact: bool = False,
    ) -> list[Neighbor]:
        (found,) = self.neighbors_batch(
            [query], k, within=within, exclude=exclude, top_words=top_words, exact=exact
        )
        return found or []

    def neighbors_batch(
        self,
        queries: Sequence[Query],
        k: int = 10,
        *,
        within: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        top_words: int | None = None,
        exact: bool = False,
        missing: Missing = "error",
    ) -> list[list[Neighbor] | None]:
        return self._search(
            "/neighbors",
            queries=[_side(query) for query in as_list(queries, "queries")],
            k=k,
            within=None if within is None else as_list(within, "within"),
            exclude=as_list(exclude, "exclude"),
            top_words=top_words,
            exact=exact,
            missing=missing,
        )

    def analogy(
        self,
        positive: str | Sequence[str],
        negative: Sequence[str] = (),
        k: int = 10,
        *,
        method: Method = "add",
        top_words: int | None = None,
        exact: bool = False,
    ) -> list[Neighbor]:
        query: Any = positive
        if negative or not isinstance(positive, str):
            query = {
                "positive": as_list(positive, "positive"),
                "negative": as_list(negative, "negative"),
            }
        (found,) = self.analogy_batch([query], k, method=method, top_words=top_words, exact=exact)
        return found or []

    def analogy_batch(
        self,
        queries: Sequence[AnalogyQuery],
        k: int = 10,
        *,
        method: Method = "add",
        top_words: int | None = None,
        exact: bool = False,
        missing: Missing = "error",
    ) -> list[list[Neighbor] | None]:
        sums = [
            {"expression": query} if isinstance(query, str) else query
            for query in as_list(queries, "queries")
        ]
        options = {"method": method, "top_words": top_words, "exact": exact, "missing": missing}
        return self._search("/analogy", queries=sums, k=k, **options)

    def tfidf(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> list[SparseRow]:
        return [
            SparseRow(np.array(row["indices"], np.int64), np.array(row["values"]), row["terms"])
            for row in self._routes.rows("/tfidf", "data", texts=texts, weighting=weighting)
        ]

    def tfidf_dense(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> Floats:
        return self._routes.matrix("/tfidf", texts=texts, weighting=weighting, dense=True)

    def rank(
        self,
        query: str,
        texts: Sequence[str],
        k: int | None = None,
        *,
        weighting: Ranking | None = None,
        pooling: Pooling | None = None,
    ) -> list[Ranked]:
        if k is not None and k < 1:
            raise InvalidInput("k must be 1 or more.", param="k")
        # A text's score does not depend on the other texts, so the parts' rankings can be merged.
        options = {"query": query, "weighting": weighting, "pooling": pooling}
        ranked: list[Ranked] = []
        for page in self._routes.pages("/rank", "results", texts=texts, **options):
            ranked += [Ranked(len(ranked) + text["index"], text["score"]) for text in page]
        return sorted(ranked, key=lambda text: -text.score)[:k]

    def embed(
        self, texts: Sequence[str], *, pooling: Pooling | None = None, normalize: bool = False
    ) -> Floats:
        return self._routes.matrix("/embed", texts=texts, pooling=pooling, normalize=normalize)

    def text_vectors(
        self, texts: Sequence[str], *, pooling: Pooling | None = None, normalize: bool = False
    ) -> list[TextVector]:
        rows = self._routes.rows(
            "/embed", "data", texts=texts, pooling=pooling, normalize=normalize
        )
        return [_read(TextVector, row) for row in rows]

    def tokenize(self, texts: Sequence[str]) -> list[list[str]]:
        return self._routes.rows("/tokenize", "data", texts=texts)

    def odd_one_out(self, words: Sequence[str], *, missing: Missing = "error") -> OddOneOut:
        reply = self._routes.post("/odd-one-out", words=as_list(words, "words"), missing=missing)
        return OddOneOut(reply["word"], reply["scores"])

    def project(
        self,
        words: Sequence[str],
        axes: Sequence[Axis] | None = None,
        *,
        dimensions: int = 2,
        missing: Missing = "error",
    ) -> list[Point]:
        options = {"axes": axes, "dimensions": dimensions, "missing": missing}
        reply = self._routes.post("/project", words=as_list(words, "words"), **options)
        return [_read(Point, point) for point in reply["data"]]

    def next_words(self, text: str, k: int = 10) -> list[NextWord]:
        reply = self._routes.post("/next-words", text=text, k=k)
        return [_read(NextWord, result) for result in reply["results"]]

    def phrases(self, offset: int = 0, limit: int = 100) -> list[Phrase]:
        page = self._routes.get("/phrases", offset=offset, limit=limit)
        return [_read(Phrase, entry) for entry in page["data"]]

    def compare(self, to: str, *, limit: int = 20) -> dict[str, Any]:
        """What changed from the version `to` to this one; `limit` words that moved are named."""
        return dict(self._routes.get("/compare", to=to, limit=limit))

    def export(
        self,
        destination: PathLike = ".",
        format: str = "word2vec-text",
        *,
        limit: int | None = None,
        spaces: Literal["error", "underscore"] = "error",
    ) -> Path:
        """Save the vectors as a file, or into a folder. A broken download leaves nothing behind."""
        options = {"format": format, "limit": limit, "spaces": spaces}
        return self._routes.download("/export", destination, **options)

    def _search(self, path: str, **fields: Any) -> list[list[Neighbor] | None]:
        return [
            None if results is None else [_read(Neighbor, result) for result in results]
            for results in self._routes.rows(path, "results", **fields)
        ]


def _side(query: Query) -> Any:
    """A query as JSON has it."""
    return query if isinstance(query, str | Mapping) else {"vector": query}


def _read(kind: type[Result], row: dict[str, Any]) -> Result:
    """One item of a reply as its named tuple, without any field that a newer server adds."""
    if row.get("vector") is not None:
        row["vector"] = np.array(row["vector"], np.float32)
    return kind._make(row[name] for name in kind._fields)
