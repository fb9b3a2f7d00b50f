"""Scoring a version on the uploaded files that an evaluation names."""

from collections.abc import Iterator
from typing import Any, Protocol

from wordkiln.core.context import JobContext
from wordkiln.core.specs.evaluation import EvaluationSpec, Task
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.registry import open_kind
from wordkiln.storage.folder import StoredVersion, digest


class Scorer(Protocol):
    """A feature's module that reads and scores the files of one task."""

    def read(
        self, spec: EvaluationSpec, context: JobContext, own: ReadSpec
    ) -> Iterator[tuple[str, Any]]:
        """Yield each file's name and questions. `own` is how the version's own files are read."""

    def score(
        self, model: Any, name: str, questions: Any, spec: EvaluationSpec, context: JobContext
    ) -> dict[str, Any]:
        """Return the scores on one file. `model` is of a kind that lists this task."""


def evaluate(
    version: StoredVersion, spec: EvaluationSpec, context: JobContext, own: ReadSpec | None = None
) -> dict[str, Any]:
    """Return the metrics of a version: under `evaluation`, a score for each file."""
    model, scores = open_kind(version), {}
    own = own or ReadSpec.model_validate(version.manifest.spec.get("read", {}))
    for task in spec.tasks:
        scorer = _scorer(task)
        for name, questions in scorer.read(spec, context, own):
            source = context.sources[name]
            identity = {"kind": task, "sha256": source.sha256 or digest(source.path).sha256}
            scores[name] = identity | scorer.score(model, name, questions, spec, context)
    return {"evaluation": scores}


def check_files(spec: EvaluationSpec, context: JobContext, own: ReadSpec) -> None:
    """Raise whatever reading the files would raise, before any time is spent on training."""
    for task in spec.tasks:
        for _ in _scorer(task).read(spec, context, own):
            pass


def _scorer(task: Task) -> Scorer:
    match task:
        case "analogies":
            from wordkiln.words.train.evaluation import analogies

            return analogies
        case "pairs":
            from wordkiln.words.train.evaluation import pairs

            return pairs
        case "sentence_pairs":
            from wordkiln.training.evaluation import sentence_pairs

            return sentence_pairs
        case "labelled":
            from wordkiln.classify.train import evaluation as labelled

            return labelled
        case "retrieval":
            from wordkiln.search.train import evaluation as retrieval

            return retrieval
