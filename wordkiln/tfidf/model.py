"""The kind `terms`: a weight for each term of a text, by tf-idf or BM25."""

from functools import cached_property
from typing import Any

import numpy as np

from wordkiln.core.kind import wrong_kind
from wordkiln.core.queries.cost import WRITE, Cost
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.checks import check_pipeline, check_string_table
from wordkiln.text.costs import tokenize_time
from wordkiln.text.kind import VocabularyKind
from wordkiln.tfidf.queries import TfidfRequest
from wordkiln.tfidf.results import DenseRow, TermRows
from wordkiln.tfidf.weights import SparseModel
from wordkiln.vectors.checks import check_vocabulary
from wordkiln.vectors.costs import rank_cost
from wordkiln.vectors.queries.similarity import RankRequest, SimilarityRequest
from wordkiln.vectors.results import Ranked


class Terms(VocabularyKind):
    evaluations = ("sentence_pairs",)

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        self.weights = SparseModel.from_version(version)
        self.pipeline, self.vocabulary = self.weights.pipeline, self.weights.vocabulary

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        size = manifest.vocab_size
        check.require(manifest.algorithm == "tfidf", "algorithm", "must be tfidf")
        check.require(manifest.dim == size > 0, "dim", "must be the number of terms")
        check_pipeline(check)
        check_vocabulary(check, size)
        check_string_table(check, "terms", size)
        check.array("idf", np.float64, size)
        check.array("bm25_idf", np.float64, size)
        check.require(
            check.array("mean_length", np.float64, 1)[0] > 0, "mean_length", "must be above 0"
        )

    def warm_up(self) -> None:
        self.pipeline.phrases[:1]
        self.weights.transform([self._sample_text()])

    def tfidf(self, request: TfidfRequest) -> TermRows:
        dim = len(self.vocabulary)
        if request.dense:
            return TermRows(dim, [*map(DenseRow, self.dense(request))])
        return TermRows(dim, [*self.weights.transform(request.texts, request.weighting)])

    def tfidf_cost(self, request: TfidfRequest) -> Cost:
        if request.dense:
            return self.dense_cost(request)
        return self._cost._replace(item=10, char=2 * self._cost.char)

    def dense(self, request: TfidfRequest) -> Floats:
        return self.weights.dense(request.texts, request.weighting)

    def dense_cost(self, request: TfidfRequest) -> Cost:
        dim = len(self.vocabulary)
        return self._cost._replace(item=dim * WRITE, values=dim, param="dense")

    def similarity(self, request: SimilarityRequest) -> list[float | None]:
        pairs = [(_text(a), _text(b)) for a, b in request.pairs]
        return [*self.weights.similarities(pairs, request.metric)]

    def rank(self, request: RankRequest) -> list[Ranked]:
        if request.pooling:
            raise wrong_kind("pooling is for word vectors; leave it out.", "pooling")
        if not len(self.weights.transform([request.query], "count")[0].indices):
            return []
        scores = self.weights.match(request.query, request.texts, request.weighting or "bm25")
        return request.best(scores.tolist())

    @cached_property
    def _cost(self) -> Cost:
        """The cost estimate for turning texts into rows."""
        params = self.weights.params
        lengths = params.ngram_range[1] - params.ngram_range[0] + 1
        terms = lengths / 2 if params.analyzer == "word" else lengths
        return Cost(0, 30, tokenize_time(self.pipeline) + 0.15 * terms, held=terms)

    handlers = (
        TfidfRequest.handler(tfidf, tfidf_cost, matrix=dense, matrix_cost=dense_cost),
        SimilarityRequest.handler(similarity, lambda kind, _: kind._cost._replace(item=30)),
        RankRequest.handler(rank, lambda kind, request: rank_cost(kind._cost, request)),
    )


def _text(side: Any) -> str:
    match side:
        case str(text) | {"text": str(text)}:
            return text
    raise InvalidInput('A tfidf model compares texts; give {"text": ...}.', param="pairs")
