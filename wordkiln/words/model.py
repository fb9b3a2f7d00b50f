"""The kind `words`: a vector for each word, whichever algorithm made them."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar

from wordkiln.core.kind import Kind, wrong_kind
from wordkiln.core.metrics import Metrics
from wordkiln.core.queries.cost import Cost
from wordkiln.core.queries.request import Handler, SharedPass
from wordkiln.core.queries.versions import CompareRequest, ExportRequest
from wordkiln.core.specs.evaluation import Task
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.download import Download
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.kind import VocabularyKind
from wordkiln.text.queries import TokenizeRequest
from wordkiln.vectors.costs import embed_cost, rank_cost
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.hashed import fill_zero_rows
from wordkiln.vectors.pooling import Pooled
from wordkiln.vectors.queries.similarity import RankRequest, SimilarityRequest
from wordkiln.vectors.queries.suggest import SuggestRequest
from wordkiln.vectors.queries.texts import EmbedRequest
from wordkiln.vectors.results import Ranked, Suggestion, TextVectors
from wordkiln.vectors.suggesting import suggest, suggest_cost
from wordkiln.vectors.truncation import shorten
from wordkiln.words import costs, lookup, nearest, projection
from wordkiln.words.candidates import Candidates
from wordkiln.words.checks import check_words
from wordkiln.words.comparison import vector_changes
from wordkiln.words.formats.exporting import VECTOR_FORMATS, export_vectors
from wordkiln.words.items import ItemPredictor, predicts_items
from wordkiln.words.language_model import LanguageModel
from wordkiln.words.queries.groups import NextWordsRequest, OddOneOutRequest, ProjectRequest
from wordkiln.words.queries.nearest import AnalogyRequest, Answers, NeighborsRequest
from wordkiln.words.queries.vectors import VectorOptions
from wordkiln.words.results import NextWord, OddOneOut, Point, WordVectors

NearestRequest = NeighborsRequest | AnalogyRequest


class Words(VocabularyKind):
    exports: ClassVar[tuple[str, ...]] = VECTOR_FORMATS
    evaluations: ClassVar[tuple[Task, ...]] = ("analogies", "pairs", "sentence_pairs")

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        self.embeddings = Embeddings.from_version(version)
        self.pipeline, self.vocabulary = self.embeddings.pipeline, self.embeddings.vocabulary
        self._last_candidates: Candidates | None = None

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        check_words(check, manifest)

    def warm_up(self) -> None:
        self.pipeline.phrases[:1]
        self.embeddings.embed(self._sample_text())
        self.embeddings.find("unheardof")
        self.embeddings.index.warm_up()

    def __contains__(self, word: object) -> bool:
        return self.embeddings.find(str(word)) is not None

    def vectors(self, request: VectorOptions) -> WordVectors:
        embeddings, words = self.embeddings, request.items()
        found = lookup.word_vectors(embeddings, words, request.normalize, request.missing)
        return WordVectors(embeddings.dim, found)

    def word_matrix(self, request: VectorOptions) -> Floats:
        if request.missing == "null":
            raise InvalidInput("A matrix has no null rows; set missing to zeros.", param="missing")
        words = request.items()
        return lookup.word_matrix(self.embeddings, words, request.normalize, request.missing)

    def similarity(self, request: SimilarityRequest) -> list[float | None]:
        options = request.metric, request.missing
        return [lookup.compare(self.embeddings, pair, *options) for pair in request.pairs]

    def odd_one_out(self, request: OddOneOutRequest) -> OddOneOut:
        return projection.odd_one_out(self.embeddings, request.words, request.missing)

    def project(self, request: ProjectRequest) -> list[Point]:
        return projection.project(
            self.embeddings, request.words, request.axes, request.dimensions, request.missing
        )

    def tokenize(self, request: TokenizeRequest) -> list[list[str]]:
        return list(map(self.embeddings.tokenize, request.texts))

    def embed(self, request: EmbedRequest) -> TextVectors:
        return self.pool(request).text_vectors()

    def pool(self, request: EmbedRequest) -> Pooled:
        embeddings, dimensions = self.embeddings, request.dimensions
        pooled = embeddings.embed_batch(request.texts, request.pooling, request.normalize)
        if dimensions is not None and dimensions != embeddings.dim:
            short = shorten(pooled.vectors, dimensions, embeddings.arrays)
            pooled = pooled._replace(vectors=unit_rows(short) if request.normalize else short)
        if request.normalize:
            fill_zero_rows(pooled.vectors, request.texts.__getitem__)
        return pooled

    def rank(self, request: RankRequest) -> list[Ranked]:
        if request.weighting:
            raise wrong_kind("weighting is for tfidf models; leave it out.", "weighting")
        scores = lookup.match(self.embeddings, request.query, request.texts, request.pooling)
        return request.best(scores)

    def suggest(self, request: SuggestRequest) -> list[Suggestion]:
        return suggest(request, lambda texts: self.embeddings.encode(texts, "query").vectors)

    def suggest_cost(self, request: SuggestRequest) -> Cost:
        return suggest_cost(request, self.embeddings.cost, self.embeddings.dim)

    def nearest_words(self, request: NearestRequest) -> Answers:
        return self.prepare_nearest(request)(request)

    def prepare_nearest(self, request: NearestRequest) -> Callable[[NearestRequest], Answers]:
        """Look up the words of `within` once, for every slice of the request's batch."""
        if request.within is None:
            return lambda part: nearest.answer(self.embeddings, self._plan(part))
        # Many requests in a row often have the same list, such as the items in stock.
        candidates = self._last_candidates
        if candidates is None or candidates.words != request.within:
            candidates = self._last_candidates = Candidates(self.embeddings, request.within)
        exclude = getattr(request, "exclude", ())
        return lambda part: candidates.answer(self._plan(part), exclude)

    def plan_nearest(self, request: NearestRequest) -> SharedPass[Answers]:
        embeddings, plan = self.embeddings, self._plan(request)
        searches = list(filter(None, plan))
        return SharedPass(embeddings, searches, partial(nearest.name_hits, embeddings, plan))

    def _plan(self, request: NearestRequest) -> nearest.Plan:
        embeddings, k, top_words = self.embeddings, request.k, request.top_words
        exact, missing = request.exact, request.missing
        if isinstance(request, NeighborsRequest):
            return nearest.plan_neighbors(
                embeddings, request.queries, k,
                exclude=request.exclude, top_words=top_words, exact=exact, missing=missing,
            )  # fmt: skip
        return nearest.plan_analogies(
            embeddings, request.queries, k,
            method=request.method, top_words=top_words, exact=exact, missing=missing,
        )  # fmt: skip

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

    def compare_cost(self, request: CompareRequest) -> Cost:
        words, dim = min(len(self.vocabulary), request.top_words), self.embeddings.dim
        drift = words * (words * (0.02 + dim * 1e-4) + request.k**2 * 2e-3)
        return Cost(setup=super().compare_cost(request).setup + drift)

    handlers: ClassVar[tuple[Handler, ...]] = (
        VectorOptions.handler(vectors, costs.vectors, matrix=word_matrix),
        SimilarityRequest.handler(similarity, costs.similarity),
        NeighborsRequest.handler(
            nearest_words, costs.neighbors, plan=plan_nearest, prepare=prepare_nearest
        ),
        AnalogyRequest.handler(
            nearest_words, costs.analogy, plan=plan_nearest, prepare=prepare_nearest
        ),
        SuggestRequest.handler(suggest, suggest_cost),
        OddOneOutRequest.handler(odd_one_out, costs.odd_one_out),
        ProjectRequest.handler(project, costs.project),
        TokenizeRequest.handler(tokenize, VocabularyKind.tokenize_cost),
        RankRequest.handler(rank, lambda kind, request: rank_cost(kind.embeddings.cost, request)),
        EmbedRequest.handler(
            embed,
            lambda kind, request: embed_cost(kind.embeddings, request),
            matrix=lambda kind, request: kind.pool(request).vectors,
        ),
    )


class WordsWithNetwork(Words):
    """The vectors of a neural language model, with the layers that predict from them."""

    def next_words(self, request: NextWordsRequest) -> list[NextWord]:
        return list(map(NextWord._make, self._language.next_words(request.text, request.k)))

    @cached_property
    def _language(self) -> LanguageModel:
        return LanguageModel.from_version(self.version, self.embeddings)

    handlers = (NextWordsRequest.handler(next_words, costs.next_words),)


class WordsWithOutputs(Words):
    """Item vectors, with the output layer that predicts what joins a basket."""

    def next_words(self, request: NextWordsRequest) -> list[NextWord]:
        return self._predictor.next_items(request.text, request.k)

    @cached_property
    def _predictor(self) -> ItemPredictor:
        return ItemPredictor.from_version(self.version, self.embeddings)

    handlers = (NextWordsRequest.handler(next_words, costs.next_words),)


def words_variant(manifest: Manifest) -> type[Words]:
    """Return the class for a version of word vectors. Some versions also predict words."""
    if predicts_items(manifest):
        return WordsWithOutputs
    return WordsWithNetwork if manifest.algorithm == "nnlm" else Words
