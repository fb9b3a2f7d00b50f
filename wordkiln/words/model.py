"""The kind `words`: a vector for each word, whichever algorithm made them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

from wordkiln.core.kind import Kind, wrong_kind
from wordkiln.core.metrics import Metrics
from wordkiln.core.queries.versions import CompareRequest, ExportRequest
from wordkiln.jit.arrays import Floats
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.download import Download
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import KindName, Manifest
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.hashed import fill_zero_rows
from wordkiln.vectors.pooling import Pooled
from wordkiln.vectors.queries.texts import (
    EmbedRequest,
    NextWordsRequest,
    RankRequest,
    TokenizeRequest,
)
from wordkiln.vectors.results import (
    NextWord,
    OddOneOut,
    Point,
    Ranked,
    Source,
    TextVector,
    WordVector,
)
from wordkiln.vectors.truncation import shorten
from wordkiln.words import lookup, nearest, projection
from wordkiln.words.candidates import Candidates
from wordkiln.words.checks import check_words
from wordkiln.words.comparison import vector_changes
from wordkiln.words.formats.exporting import VECTOR_FORMATS, export_vectors
from wordkiln.words.items import ItemPredictor, predicts_items
from wordkiln.words.language_model import LanguageModel
from wordkiln.words.queries.groups import OddOneOutRequest, ProjectRequest
from wordkiln.words.queries.nearest import AnalogyRequest, Answers, NeighborsRequest
from wordkiln.words.queries.vectors import SimilarityRequest, VectorsRequest


class Words(Kind):
    exports: ClassVar[tuple[str, ...]] = VECTOR_FORMATS
    evaluations: ClassVar[tuple[str, ...]] = ("analogies", "pairs", "sentence_pairs")
    bases: ClassVar[tuple[KindName, ...]] = ("words",)

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        self.embeddings = Embeddings.from_version(version)
        self.pipeline, self.vocabulary = self.embeddings.pipeline, self.embeddings.vocabulary
        self._last_candidates: Candidates | None = None

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        check_words(check, manifest)

    @classmethod
    def variant(cls, manifest: Manifest) -> type[Kind]:
        if predicts_items(manifest):
            return WordsWithOutputs
        return WordsWithNetwork if manifest.algorithm == "nnlm" else cls

    def warm_up(self) -> None:
        self.pipeline.phrases[:1]
        self.embeddings.embed(self._sample_text())
        self.embeddings.find("unheardof")
        self.embeddings.index.warm_up()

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
        return lookup.word_matrix(
            self.embeddings, request.words, request.normalize, request.missing
        )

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
        return self._nearest(self.plan_neighbors(request), request.within, request.exclude)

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
        return self._nearest(self.plan_analogy(request), request.within)

    def answer_odd_one_out(self, request: OddOneOutRequest) -> OddOneOut:
        return projection.odd_one_out(self.embeddings, request.words, request.missing)

    def answer_project(self, request: ProjectRequest) -> list[Point]:
        return projection.project(
            self.embeddings, request.words, request.axes, request.dimensions, request.missing
        )

    def answer_tokenize(self, request: TokenizeRequest) -> list[list[str]]:
        return list(map(self.embeddings.tokenize, request.texts))

    def answer_embed(self, request: EmbedRequest) -> list[TextVector]:
        vectors, tokens, known = self.pool(request)
        return list(map(TextVector, vectors, tokens.tolist(), known.tolist()))

    def matrix_embed(self, request: EmbedRequest) -> Floats:
        return self.pool(request).vectors

    def pool(self, request: EmbedRequest) -> Pooled:
        embeddings, dimensions = self.embeddings, request.dimensions
        pooled = embeddings.embed_batch(request.texts, request.pooling, request.normalize)
        if dimensions is not None and dimensions != embeddings.dim:
            short = shorten(pooled.vectors, dimensions, embeddings.arrays)
            pooled = pooled._replace(vectors=unit_rows(short) if request.normalize else short)
        if request.normalize:
            fill_zero_rows(pooled.vectors, request.texts.__getitem__)
        return pooled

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

    def _nearest(
        self, plan: nearest.Plan, within: list[str] | None, exclude: Sequence[str] = ()
    ) -> Answers:
        if within is None:
            return nearest.answer(self.embeddings, plan)
        return self.candidates(within).answer(plan, exclude)

    def candidates(self, within: list[str]) -> Candidates:
        """Query after query often comes with the same list, such as the items in stock."""
        candidates = self._last_candidates
        if candidates is None or candidates.words != within:
            candidates = self._last_candidates = Candidates(self.embeddings, within)
        return candidates


class WordsWithNetwork(Words):
    """The vectors of a neural language model, with the layers that predict from them."""

    def answer_next_words(self, request: NextWordsRequest) -> list[NextWord]:
        return list(map(NextWord._make, self._language.next_words(request.text, request.k)))

    @cached_property
    def _language(self) -> LanguageModel:
        return LanguageModel.from_version(self.version, self.embeddings)


class WordsWithOutputs(Words):
    """Item vectors, with the output layer that predicts what joins a basket."""

    def answer_next_words(self, request: NextWordsRequest) -> list[NextWord]:
        return self._predictor.next_items(request.text, request.k)

    @cached_property
    def _predictor(self) -> ItemPredictor:
        return ItemPredictor.from_version(self.version, self.embeddings)


def as_words(content: Kind, query: str) -> Words:
    """For a caller that needs the vectors themselves to answer `query`."""
    if not isinstance(content, Words):
        raise content.unsuited(query)
    return content
