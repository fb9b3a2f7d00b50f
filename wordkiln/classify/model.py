"""The kind `classifier`: the labels of a text, each with its probability."""

from typing import Any, ClassVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from wordkiln.classify.cascade import CascadeScorer, doubts
from wordkiln.classify.checks import check_cascade, check_linear
from wordkiln.classify.kernels.sketches import SKETCH_DIM
from wordkiln.classify.labels import LabelScore, check_labels, label_changes, open_labels
from wordkiln.classify.linear import LinearScorer
from wordkiln.classify.predicting import classify, score_in_parts
from wordkiln.classify.queries import ClassifyRequest, LabelsRequest, MapRequest, MislabelledRequest
from wordkiln.classify.results import Label, MapPoint, SuspectPage
from wordkiln.classify.rows import StoredRows
from wordkiln.classify.scorer import Scorer
from wordkiln.classify.wording import WORDS_SHOWN
from wordkiln.core.kind import Kind
from wordkiln.core.metrics import Metrics
from wordkiln.core.queries.cost import Cost, whole_version_cost
from wordkiln.core.queries.request import Handler
from wordkiln.core.queries.versions import CompareRequest
from wordkiln.core.specs.evaluation import Task
from wordkiln.core.specs.text import TextSpec
from wordkiln.encoders.copies import held_encoder
from wordkiln.jit.arrays import Array, Floats
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.costs import has_pattern, tokenize_time
from wordkiln.text.kind import VocabularyKind
from wordkiln.text.streams import Text
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.queries.suggest import SuggestRequest
from wordkiln.vectors.results import Suggestion
from wordkiln.vectors.suggesting import suggest, suggest_cost

_LABEL_SCORES = TypeAdapter(list[LabelScore])


class Classifier(VocabularyKind):
    evaluations: ClassVar[tuple[Task, ...]] = ("labelled",)

    scorer: Scorer

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        self.labels = open_labels(version.arrays)
        self._rows = StoredRows(version.arrays)
        self._names = np.array([label.label for label in self.labels], object)

    def cutoffs(self, request: ClassifyRequest) -> tuple[int, float]:
        """Return the request's `k` and `threshold`, with the defaults that suit this classifier."""
        if request.k is None and self.scorer.multi_label:
            return len(self.labels), 0.5 if request.threshold is None else request.threshold
        return request.k or 1, request.threshold or 0

    def predict(self, request: ClassifyRequest) -> list[list[Any]]:
        options = *self.cutoffs(request), request.explain
        return classify(self.scorer, self._names, request.texts, *options)

    def predict_cost(self, request: ClassifyRequest) -> Cost:
        labels, scoring = len(self.labels), self.scorer.cost
        shown, held = min(self.cutoffs(request)[0], labels), scoring.held
        item = scoring.item + 2 + 0.05 * labels + 1.5 * shown
        char = scoring.char + tokenize_time(self.pipeline) + 0.1 + labels * 1e-4 + 0.03 * held
        if request.explain:  # Each token has a weight for each label.
            item, char = item + 300 + 20 * shown, char + 1 + 0.1 * shown
            held *= 1 + shown / 2
        values = shown * (1 + WORDS_SHOWN * request.explain)
        light = scoring.light and not (request.explain or has_pattern(self.pipeline))
        scan = 0.0
        if isinstance(self.scorer, CascadeScorer) and (texts := request.texts):
            scan = self.scorer.encoding_time(texts, request.explain) / len(texts)
        return Cost(item, 0.2, char, scan, values=values, held=held, param="k", light=light)

    def probabilities(self, request: ClassifyRequest) -> Floats:
        counts = self.version.arrays["label_counts"]
        # With several labels a row, or none, the counts do not add up to the rows.
        rows = self.version.manifest.metrics.get("documents") if self.scorer.multi_label else None
        shares = counts / max(1, rows if isinstance(rows, int) else counts.sum())
        matrix = np.empty((len(request.texts), len(counts)), np.float32)
        for part, probabilities, known in score_in_parts(self.scorer, request.texts):
            matrix[part] = np.where(known[:, None], probabilities, shares)
        return matrix

    def probabilities_cost(self, request: ClassifyRequest) -> Cost:
        return self.predict_cost(request)._replace(values=len(self.labels), param=None)

    def list_labels(self, request: LabelsRequest) -> list[Label]:
        return [label._replace(examples=label.examples * request.text) for label in self.labels]

    def map(self, request: MapRequest) -> list[MapPoint]:
        return [point if request.text else point._replace(text=None) for point in self._rows.map]

    def mislabelled(self, request: MislabelledRequest) -> SuspectPage:
        found = self._rows.suspects
        page = found[request.offset : request.offset + request.limit]
        return SuspectPage(
            len(found), [own if request.text else own._replace(text=None) for own in page]
        )

    def compare(
        self, before: Kind, request: CompareRequest, metrics: tuple[Metrics, Metrics]
    ) -> dict[str, Any]:
        changes = super().compare(before, request, metrics)
        if isinstance(before, Classifier):
            changes["labels"] = label_changes(before.labels, self.labels, metrics, request.limit)
        return changes

    def _warm_scorer(self) -> None:
        classify(self.scorer, self._names, [self._sample_text()], 1, 0, explain=True)

    @staticmethod
    def _check_labels(check: ArrayCheck, manifest: Manifest) -> int:
        """Check the labels and their scores, and return the number of labels."""
        try:
            for score in manifest.metrics.get("evaluation", {}).values():
                _LABEL_SCORES.validate_python(score.get("labels", []), strict=True)
        except ValidationError:
            check.require(False, "metrics", "must have the figures of each label that they list")
        return check_labels(check)

    handlers: ClassVar[tuple[Handler, ...]] = (
        ClassifyRequest.handler(
            predict, predict_cost, matrix=probabilities, matrix_cost=probabilities_cost
        ),
        LabelsRequest.handler(list_labels, lambda kind, _: Cost(setup=5 * len(kind.labels))),
        MapRequest.handler(map, whole_version_cost),
        MislabelledRequest.handler(mislabelled, whole_version_cost),
    )


class TrainedClassifier(Classifier):
    scorer: LinearScorer | CascadeScorer

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        linear = LinearScorer(TextSpec(**version.manifest.spec["text"]), version.arrays)
        encoder = held_encoder(version.arrays)
        self.scorer = CascadeScorer(linear, encoder, version.arrays) if encoder else linear
        self.pipeline = linear.pipeline
        self.vocabulary = Vocabulary.from_arrays(version.arrays)

    @classmethod
    def length(cls, manifest: Manifest) -> int:
        return manifest.dim

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        labels = cls._check_labels(check, manifest)
        check.require(manifest.dim == labels, "dim", "must be the number of labels")
        has_rows = manifest.spec["params"]["store_text"]
        shape = check_linear(check, manifest.vocab_size, labels, has_rows)
        check_cascade(check, shape)

    def warm_up(self) -> None:
        self.pipeline.phrases[:1]
        self._warm_scorer()
        self.scorer.vectors([""])

    def suggest(self, request: SuggestRequest) -> list[Suggestion]:
        """Discovered labels are no answers, so doubt about them counts for nothing."""
        labelled = self._rows.labelled
        is_taught = labelled or self.version.manifest.algorithm != "topics"
        return suggest(request, self.scorer.vectors, self._doubts if is_taught else None, labelled)

    def suggest_cost(self, request: SuggestRequest) -> Cost:
        sample = ClassifyRequest.of(texts=request.texts[:: 1 + len(request.texts) // 200])
        each = self.predict_cost(sample)
        return suggest_cost(request, each._replace(char=2 * each.char), SKETCH_DIM)

    def _doubts(self, texts: list[Text]) -> Array:
        probabilities, _ = self.scorer.probabilities(texts)
        if self.scorer.multi_label:
            return np.asarray(np.minimum(2 * doubts(probabilities, True), 1) ** 2 + 1e-6)
        second, best = np.partition(probabilities, -2)[:, -2:].T
        return np.asarray((1 - best + second) ** 2 + 1e-6)

    handlers = (SuggestRequest.handler(suggest, suggest_cost),)
