"""A stored version of any kind, with a method for each query that the service answers."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wordkiln.arrays import Floats
from wordkiln.artifacts.folder import MANIFEST, StoredVersion, open_version, verify_version
from wordkiln.artifacts.manifest import Manifest
from wordkiln.errors import InvalidInput, NotFound
from wordkiln.vectors import arguments, lookup, nearest, projection
from wordkiln.vectors.embeddings import Embeddings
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
    WordVector,
)
from wordkiln.vectors.sparse import SparseModel


def load(folder: str | os.PathLike[str], *, verify: bool = True) -> "Model":
    """Open a version's folder in this process. Its arrays are mapped, not copied."""
    path = Path(folder)
    if not (path / MANIFEST).is_file():
        raise NotFound(
            f"{path} has no {MANIFEST}. Give one version's folder, from versions/ in a data folder."
        )
    version = open_version(path, str(path))
    if verify:
        verify_version(version, quick=True)
    return Model(version)


def describe(manifest: Manifest) -> dict[str, Any]:
    """What users are told of a version."""
    told = {"algorithm", "dim", "vocab_size", "spec", "metrics", "parent", "pooling", "subwords"}
    return manifest.model_dump(include=told) | {"created": int(manifest.created.timestamp())}


class Model:
    """Threads may share one. A query that does not suit the model's kind raises InvalidInput."""

    def __init__(self, version: StoredVersion) -> None:
        self.version = version
        self.dim = version.manifest.dim
        self.is_dense = version.manifest.algorithm != "tfidf"
        self.content = (Embeddings if self.is_dense else SparseModel).from_version(version)

    @property
    def embeddings(self) -> Embeddings:
        if not isinstance(self.content, Embeddings):
            raise self._unsuited("word vectors", "/tfidf, /similarity or /rank, or a dense model")
        return self.content

    def info(self) -> dict[str, Any]:
        return describe(self.version.manifest)

    def vocabulary(self, prefix: str = "", offset: int = 0, limit: int = 100) -> VocabularyPage:
        arguments.check(offset=offset, limit=limit)
        return self.content.vocabulary.page(prefix, offset, limit)

    def vector(self, word: str, *, normalize: bool = False) -> Floats:
        vector: Floats = self.vectors([word], normalize=normalize)[0]
        return vector

    def vectors(
        self, words: Sequence[str], *, normalize: bool = False, missing: MissingVector = "error"
    ) -> Floats:
        """A matrix with a row for each word, in order."""
        if missing == "null":
            raise InvalidInput("A matrix has no null rows; set missing to zeros.", param="missing")
        found = self.lookup(words, normalize=normalize, missing=missing)
        return np.array([word.vector for word in found], np.float32).reshape(-1, self.dim)

    def lookup(
        self, words: Sequence[str], *, normalize: bool = False, missing: MissingVector = "error"
    ) -> list[WordVector]:
        """Each word's vector, with the key that matched and where the vector came from."""
        arguments.check(words=words, missing_vector=missing)
        return lookup.word_vectors(self.embeddings, words, normalize, missing)

    def similarity(self, a: Query, b: Query, *, metric: Metric = "cosine") -> float:
        if not self.is_dense:
            return self.similarities([(a, b)], metric=metric)[0] or 0.0
        arguments.check(metric=metric)
        return lookup.compare(self.embeddings, (a, b), metric, "error", ("a", "b")) or 0.0

    def similarities(
        self,
        pairs: Sequence[Sequence[Query]],
        *,
        metric: Metric = "cosine",
        missing: Missing = "error",
    ) -> list[float | None]:
        arguments.check(metric=metric, missing=missing)
        if isinstance(self.content, Embeddings):
            return [lookup.compare(self.content, pair, metric, missing) for pair in pairs]
        return list(self.content.similarities([(_text(a), _text(b)) for a, b in pairs], metric))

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
        [found] = self.neighbors_batch(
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
        options: dict[str, Any] = {"exclude": exclude, "top_words": top_words, "missing": missing}
        arguments.check(queries=queries, k=k, within=within, **options)
        if within is not None:
            return nearest.neighbors_within(self.embeddings, queries, k, within, **options)
        plan = nearest.plan_neighbors(self.embeddings, queries, k, exact=exact, **options)
        return nearest.answer(self.embeddings, plan)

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
        """`positive` is a list of words, or a whole expression such as `king - man + woman`."""
        field = "expression" if isinstance(positive, str) else "positive"
        query = {field: positive, "negative": negative}
        [found] = self.analogy_batch([query], k, method=method, top_words=top_words, exact=exact)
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
        options: dict[str, Any] = {"method": method, "top_words": top_words, "missing": missing}
        arguments.check(queries=queries, k=k, **options)
        plan = nearest.plan_analogies(self.embeddings, queries, k, exact=exact, **options)
        return nearest.answer(self.embeddings, plan)

    def odd_one_out(self, words: Sequence[str], *, missing: Missing = "error") -> OddOneOut:
        arguments.check(words=words, missing=missing)
        return projection.odd_one_out(self.embeddings, words, missing)

    def project(
        self,
        words: Sequence[str],
        axes: Sequence[Axis] | None = None,
        *,
        dimensions: int = 2,
        missing: Missing = "error",
    ) -> list[Point]:
        arguments.check(words=words, dimensions=dimensions, missing=missing)
        return projection.project(self.embeddings, words, axes, dimensions, missing)

    def tokenize(self, texts: Sequence[str]) -> list[list[str]]:
        arguments.check(texts=texts)
        return [self.content.pipeline.tokenize(text) for text in texts]

    def phrases(self, offset: int = 0, limit: int = 100) -> list[Phrase]:
        arguments.check(offset=offset, limit=limit)
        return self.content.pipeline.phrases[offset : offset + limit]

    def embed(
        self, texts: Sequence[str], *, pooling: Pooling | None = None, normalize: bool = False
    ) -> Floats:
        """A matrix with a row for each text; zeros for a text with no known word."""
        rows = self.text_vectors(texts, pooling=pooling, normalize=normalize)
        return np.array([row.vector for row in rows], np.float32).reshape(-1, self.dim)

    def text_vectors(
        self, texts: Sequence[str], *, pooling: Pooling | None = None, normalize: bool = False
    ) -> list[TextVector]:
        """Each text's vector, with how many tokens it has and how many of them are known."""
        arguments.check(texts=texts, pooling=pooling)
        embeddings = self.embeddings
        rows = [embeddings.embed(text, pooling) for text in texts]
        return [row._replace(vector=lookup.unit(row.vector)) for row in rows] if normalize else rows

    def tfidf(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> list[SparseRow]:
        arguments.check(texts=texts, weighting=weighting)
        return self._sparse.transform(texts, weighting)

    def tfidf_dense(self, texts: Sequence[str], *, weighting: Weighting = "tfidf") -> Floats:
        arguments.check(texts=texts, weighting=weighting)
        return self._sparse.dense(texts, weighting)

    def rank(
        self,
        query: str,
        texts: Sequence[str],
        k: int | None = None,
        *,
        weighting: Ranking | None = None,
        pooling: Pooling | None = None,
    ) -> list[Ranked]:
        """The texts' places and scores, best first; equal scores keep the order given."""
        arguments.check(texts=texts, k=k, ranking=weighting, pooling=pooling)
        if weighting is not None or not self.is_dense:
            if pooling is not None:
                raise self._unsuited("both poolings and weightings", "only the one that suits it")
            scores = self._sparse.match(query, texts, weighting or "bm25").tolist()
        else:
            scores = lookup.match(self.embeddings, query, texts, pooling)
        return sorted(map(Ranked._make, enumerate(scores)), key=lambda text: -text.score)[:k]

    def next_words(self, text: str, k: int = 10) -> list[NextWord]:
        arguments.check(k=k)
        return list(map(NextWord._make, self._language.next_words(text, k)))

    @property
    def _sparse(self) -> SparseModel:
        if not isinstance(self.content, SparseModel):
            raise self._unsuited("term weights", "/embed, or a model trained with tfidf")
        return self.content

    @cached_property
    def _language(self) -> Any:
        if self.version.manifest.algorithm != "nnlm":
            raise self._unsuited("a language model", "a model trained with nnlm")
        from wordkiln.vectors.language import LanguageModel

        return LanguageModel.from_version(self.version, self.embeddings)

    def _unsuited(self, needed: str, remedy: str) -> InvalidInput:
        return InvalidInput(
            f"This query needs {needed}, which {self.version.name} does not have: its algorithm "
            f"is {self.version.manifest.algorithm}. Use {remedy}.",
            param="model",
            code="wrong_model_kind",
        )


def _text(side: Query) -> str:
    match side:
        case str(text) | {"text": str(text)}:
            return text
    raise InvalidInput('A tfidf model compares texts; give {"text": ...}.', param="pairs")
