"""The kind `terms`: a weight for each term of a text, by tf-idf or BM25."""

from typing import Any

import numpy as np

from wordkiln.core.kind import Kind, wrong_kind
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.checks import check_pipeline, check_string_table
from wordkiln.tfidf.queries import TfidfRequest
from wordkiln.tfidf.weights import SparseModel
from wordkiln.vectors.checks import check_vocabulary
from wordkiln.vectors.queries.texts import RankRequest
from wordkiln.vectors.results import Ranked, SparseRow
from wordkiln.words.queries.vectors import SimilarityRequest


class Terms(Kind):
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

    def answer_tfidf(self, request: TfidfRequest) -> list[SparseRow]:
        return self.weights.transform(request.texts, request.weighting)

    def matrix_tfidf(self, request: TfidfRequest) -> Floats:
        return self.weights.dense(request.texts, request.weighting)

    def answer_similarity(self, request: SimilarityRequest) -> list[float]:
        pairs = [(_text(a), _text(b)) for a, b in request.pairs]
        return self.weights.similarities(pairs, request.metric)

    def answer_rank(self, request: RankRequest) -> list[Ranked]:
        if request.pooling:
            raise wrong_kind("pooling is for word vectors; leave it out.", "pooling")
        if not len(self.weights.transform([request.query], "count")[0].indices):
            return []
        scores = self.weights.match(request.query, request.texts, request.weighting or "bm25")
        return request.best(list(map(Ranked._make, enumerate(scores.tolist()))))


def _text(side: Any) -> str:
    match side:
        case str(text) | {"text": str(text)}:
            return text
    raise InvalidInput('A tfidf model compares texts; give {"text": ...}.', param="pairs")
