"""The kind `encoder`: a pretrained transformer that gives each text a vector.

A query is planned as the texts to encode and a function that makes the result from their vectors.
A server encodes the texts of all waiting requests together.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from wordkiln.core.kind import Kind, wrong_kind
from wordkiln.core.metrics import Metrics
from wordkiln.core.queries.cost import WRITE, Cost
from wordkiln.core.queries.request import Handler, Result, SharedPass
from wordkiln.core.queries.versions import CompareRequest
from wordkiln.core.specs.evaluation import Task
from wordkiln.encoders.copies import PREFIX, check_encoder, held_encoder
from wordkiln.encoders.costs import encoding_cost, encoding_time
from wordkiln.encoders.passes import EncoderPass, Input
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.pacing import paced
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.streams import Text
from wordkiln.vectors.geometry import checked_vector, cosines, pair_score, unit_rows
from wordkiln.vectors.hashed import fill_zero_rows
from wordkiln.vectors.queries.similarity import RankRequest, Scores, SimilarityRequest
from wordkiln.vectors.queries.suggest import SuggestRequest
from wordkiln.vectors.queries.texts import EmbedRequest
from wordkiln.vectors.results import EncodedText, Ranked, Suggestion, TextVectors, TruncatedRanked
from wordkiln.vectors.suggesting import suggest, suggest_cost
from wordkiln.vectors.truncation import shorten

_COMPARED_TEXTS = 64


class Transformer(Kind):
    evaluations: ClassVar[tuple[Task, ...]] = ("sentence_pairs",)

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        encoder = held_encoder(version.arrays)
        assert encoder
        self.encoder, self._pass = encoder, EncoderPass(encoder)

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        encoder = check_encoder(check)
        fits = encoder and encoder.dim == manifest.dim
        check.require(fits, f"{PREFIX}config", "must describe an encoder of the manifest's dim")

    def warm_up(self) -> None:
        """Do nothing, since opening an encoder has already run it."""

    def plan_embed(self, request: EmbedRequest) -> SharedPass[TextVectors]:
        _refuse_word_options(request, "pooling")
        dim, texts = self.encoder.dim, [*map(_as_string, request.texts)]
        if request.dimensions not in (None, dim):
            shorten(np.empty((0, dim), np.float32), request.dimensions or dim, {})

        def finish(rows: list[EncodedText]) -> TextVectors:
            if not request.truncate:
                self._refuse_truncated(texts, rows)
            if request.normalize:
                fill_zero_rows(units := unit_rows(self._matrix(rows)), texts.__getitem__)
                rows = [EncodedText(unit, *row[1:]) for unit, row in zip(units, rows, strict=True)]
            return TextVectors(dim, [*rows])

        return self._plan([Input(text, request.input_type) for text in texts], finish)

    def plan_similarity(self, request: SimilarityRequest) -> SharedPass[list[float | None]]:
        sides = [self._side(side) for pair in request.pairs for side in pair]

        def finish(rows: list[EncodedText]) -> list[float | None]:
            encoded = iter(rows)
            found = [
                next(encoded) if isinstance(side, str) else EncodedText(side, 0, 0, False)
                for side in sides
            ]
            pairs = [*zip(found[::2], found[1::2], strict=True)]
            scores = Scores(pair_score(a.vector, b.vector, request.metric) for a, b in pairs)
            scores.truncated = [a.truncated or b.truncated for a, b in pairs]
            return scores

        return self._plan([Input(side, None) for side in sides if isinstance(side, str)], finish)

    def plan_rank(self, request: RankRequest) -> SharedPass[list[Ranked]]:
        _refuse_word_options(request, "pooling", "weighting")

        def finish(rows: list[EncodedText]) -> list[Ranked]:
            query, *texts = rows
            vectors = self._matrix(texts)
            scores = cosines(vectors, np.broadcast_to(query.vector, vectors.shape))
            return [
                TruncatedRanked(*hit) if query.truncated or texts[hit.index].truncated else hit
                for hit in request.best(scores.tolist())
            ]

        documents = (Input(text, "document") for text in request.texts)
        return self._plan([Input(request.query, "query"), *documents], finish)

    def embed(self, request: EmbedRequest) -> TextVectors:
        return self._run(self.plan_embed(request))

    def embed_matrix(self, request: EmbedRequest) -> Floats:
        return request.as_matrix(self.embed(request))

    def similarity(self, request: SimilarityRequest) -> list[float | None]:
        return self._run(self.plan_similarity(request))

    def rank(self, request: RankRequest) -> list[Ranked]:
        return self._run(self.plan_rank(request))

    def suggest(self, request: SuggestRequest) -> list[Suggestion]:
        return suggest(
            request, lambda texts: self.encoder.unit_vectors([*map(_as_string, texts)], "query")
        )

    def suggest_cost(self, request: SuggestRequest) -> Cost:
        some = request.texts[:: 1 + len(request.texts) // 200]
        return suggest_cost(request, self._cost(some, len(some)), self.encoder.dim)

    def embed_cost(self, request: EmbedRequest) -> Cost:
        dim, cost = self.encoder.dim, self._cost(request.texts, len(request.texts))
        return cost._replace(item=cost.item + dim * WRITE, values=dim)

    def similarity_cost(self, request: SimilarityRequest) -> Cost:
        texts = [_text_of(side) for pair in request.pairs for side in pair]
        return self._cost([text for text in texts if text is not None], len(request.pairs))

    def rank_cost(self, request: RankRequest) -> Cost:
        texts = [request.query, *request.texts]
        return self._cost(texts, len(request.texts))._replace(lone=request.query)

    def compare(
        self, before: Kind, request: CompareRequest, metrics: tuple[Metrics, Metrics]
    ) -> dict[str, Any]:
        changes = super().compare(before, request, metrics)
        if isinstance(before, Transformer) and before.encoder.dim == self.encoder.dim:
            texts = [*map(" ".join, before.encoder.tokenizer.sample_texts(_COMPARED_TEXTS, 10))]
            old, new = (each.encoder.encode(texts, "document").vectors for each in (before, self))
            changes["mean_cosine"] = float(cosines(old, new).mean())
        return changes

    def compare_cost(self, request: CompareRequest) -> Cost:
        return Cost(setup=2 * _COMPARED_TEXTS * encoding_time(self.encoder, ["word " * 10]))

    def _plan(
        self, inputs: list[Input], finish: Callable[[list[EncodedText]], Result]
    ) -> SharedPass[Result]:
        return SharedPass(self._pass, inputs, finish, parallel=True)

    def _run(self, plan: SharedPass[Result]) -> Result:
        """Answer one request by itself, on every core."""
        return plan.finish(replace(self._pass, threads=None).search(plan.searches))

    def _cost(self, texts: Sequence[Text], items: int) -> Cost:
        strings = [_as_string(text) for some in paced(len(texts), 4096) for text in texts[some]]
        return encoding_cost(self.encoder, strings, items)

    def _matrix(self, rows: Sequence[EncodedText]) -> Floats:
        return np.array([row.vector for row in rows], np.float32).reshape(-1, self.encoder.dim)

    def _side(self, side: Any) -> str | Floats:
        if (text := _text_of(side)) is not None:
            return _as_string(text)
        numbers = side["vector"] if isinstance(side, dict) else side
        return checked_vector(numbers, self.encoder.dim, "pairs")

    def _refuse_truncated(self, texts: list[str], rows: list[EncodedText]) -> None:
        for text, row in zip(texts, rows, strict=True):
            if row.truncated:
                raise InvalidInput(
                    f"The text that begins {text[:40]!r} is longer than the "
                    f"{self.encoder.config.max_tokens} subword tokens that the model reads. Split "
                    "it, or leave truncate out to embed only its start.",
                    param="truncate",
                    code="text_too_long",
                )

    handlers: ClassVar[tuple[Handler, ...]] = (
        EmbedRequest.handler(embed, embed_cost, matrix=embed_matrix, plan=plan_embed),
        SimilarityRequest.handler(similarity, similarity_cost, plan=plan_similarity),
        SuggestRequest.handler(suggest, suggest_cost),
        RankRequest.handler(rank, rank_cost, plan=plan_rank),
    )


def _as_string(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(map(str, text))


def _text_of(side: Any) -> Text | None:
    """Return a side of a pair as a text, or None for a vector. A word or a basket is a text."""
    if isinstance(side, dict):
        text: Text | None = side.get("text")
        return text
    if isinstance(side, list):
        return side if any(isinstance(item, str) for item in side) else None
    return str(side)


def _refuse_word_options(request: object, *names: str) -> None:
    for name in names:
        if getattr(request, name):
            raise wrong_kind(f"{name} weights words, and an encoder has none; leave it out.", name)
