"""The kind `words`: a vector for each word, whichever algorithm made them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wordkiln.arrays import Floats
from wordkiln.artifacts.checks import ArrayCheck
from wordkiln.artifacts.folder import StoredVersion
from wordkiln.artifacts.manifest import Manifest
from wordkiln.formats.download import Download
from wordkiln.formats.exporting import VECTOR_FORMATS, export_vectors
from wordkiln.models.base import Kind, wrong_kind
from wordkiln.models.word_checks import check_words
from wordkiln.queries.groups import OddOneOutRequest, ProjectRequest
from wordkiln.queries.nearest import AnalogyRequest, Answers, NeighborsRequest
from wordkiln.queries.texts import EmbedRequest, NextWordsRequest, RankRequest
from wordkiln.queries.versions import CompareRequest, ExportRequest
from wordkiln.queries.words import SimilarityRequest, VectorsRequest
from wordkiln.vectors import lookup, nearest, projection
from wordkiln.vectors.comparison import vector_changes
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.language import LanguageModel
from wordkiln.vectors.results import (
    NextWord,
    OddOneOut,
    Point,
    Ranked,
    Source,
    TextVector,
    WordVector,
)
from wordkiln.vectors.scores import Metrics


class Words(Kind):
    exports = VECTOR_FORMATS
    evaluations = ("analogies", "pairs")
    bases = ("words",)

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        self.embeddings = Embeddings.from_version(version)
        self.pipeline, self.vocabulary = self.embeddings.pipeline, self.embeddings.vocabulary

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        check_words(check, manifest)

    @classmethod
    def variant(cls, manifest: Manifest) -> type[Kind]:
        return WordsWithNetwork if manifest.algorithm == "nnlm" else cls

    def warm_up(self) -> None:
        self.pipeline.phrases[:1]
        self.embeddings.embed(self._sample_text())

    def count_lookups(self, counter: Callable[[Source, int], None]) -> None:
        self.embeddings.on_lookup = counter

    def __contains__(self, word: str) -> bool:
        return self.embeddings.find(word) is not None

    def answer_vectors(self, request: VectorsRequest) -> list[WordVector]:
        return lookup.word_vectors(
            self.embeddings, request.words, request.normalize, request.missing
        )

    def matrix_vectors(self, request: VectorsRequest) -> Floats:
        request.check_fits_a_matrix()
        return self._stacked(self.answer_vectors(request))

    def answer_similarity(self, request: SimilarityRequest) -> list[float | None]:
        options = request.metric, request.missing
        return [lookup.compare(self.embeddings, pair, *options) for pair in request.pairs]

    def plan_neighbors(self, request: NeighborsRequest) -> nearest.Plan:
        return nearest.plan_neighbors(
            self.embeddings,
            request.queries,
            request.k,
            exclude=request.exclude,
            top_words=request.top_words,
            exact=request.exact,
            missing=request.missing,
        )

    def answer_neighbors(self, request: NeighborsRequest) -> Answers:
        if request.within is None:
            return nearest.answer(self.embeddings, self.plan_neighbors(request))
        return nearest.neighbors_within(
            self.embeddings,
            request.queries,
            request.k,
            request.within,
            exclude=request.exclude,
            top_words=request.top_words,
            missing=request.missing,
        )

    def plan_analogy(self, request: AnalogyRequest) -> nearest.Plan:
        return nearest.plan_analogies(
            self.embeddings,
            request.queries,
            request.k,
            method=request.method,
            top_words=request.top_words,
            exact=request.exact,
            missing=request.missing,
        )

    def answer_analogy(self, request: AnalogyRequest) -> Answers:
        return nearest.answer(self.embeddings, self.plan_analogy(request))

    def answer_odd_one_out(self, request: OddOneOutRequest) -> OddOneOut:
        return projection.odd_one_out(self.embeddings, request.words, request.missing)

    def answer_project(self, request: ProjectRequest) -> list[Point]:
        return projection.project(
            self.embeddings, request.words, request.axes, request.dimensions, request.missing
        )

    def answer_embed(self, request: EmbedRequest) -> list[TextVector]:
        rows = [self.embeddings.embed(text, request.pooling) for text in request.texts]
        if request.normalize:
            return [row._replace(vector=lookup.unit(row.vector)) for row in rows]
        return rows

    def matrix_embed(self, request: EmbedRequest) -> Floats:
        return self._stacked(self.answer_embed(request))

    def answer_rank(self, request: RankRequest) -> list[Ranked]:
        if request.weighting:
            raise wrong_kind("weighting is for tfidf models; leave it out.", "weighting")
        scores = lookup.match(self.embeddings, request.query, request.texts, request.pooling)
        return request.best(list(map(Ranked._make, enumerate(scores))))

    def export_as(self, request: ExportRequest) -> Download:
        return export_vectors(self.version.name, self.embeddings, request)

    def compare(
        self, before: Kind, request: CompareRequest, metrics: tuple[Metrics, Metrics]
    ) -> dict[str, Any]:
        changes = super().compare(before, request, metrics)
        if isinstance(before, Words):
            sizes = request.k, request.limit, request.top_words
            changes |= vector_changes(before.embeddings, self.embeddings, *sizes)
        return changes

    def _stacked(self, rows: list[WordVector] | list[TextVector]) -> Floats:
        return np.array([row.vector for row in rows], np.float32).reshape(-1, self.embeddings.dim)


class WordsWithNetwork(Words):
    """The vectors of a neural language model, with the layers that predict from them."""

    def answer_next_words(self, request: NextWordsRequest) -> list[NextWord]:
        language = LanguageModel.from_version(self.version, self.embeddings)
        return list(map(NextWord._make, language.next_words(request.text, request.k)))


def as_words(content: Kind, query: str) -> Words:
    """For a caller that needs the vectors themselves to answer `query`."""
    if not isinstance(content, Words):
        raise content.unsuited(query)
    return content
