"""Scoring a version on the uploaded files that an evaluation names."""

from collections.abc import Iterator
from typing import Any, Protocol

from wordkiln.core.context import JobContext
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.registry_kinds import open_kind
from wordkiln.storage.folder import StoredVersion, digest


class Task(Protocol):
    """The module of this package that is named like a field of `evaluation`."""

    def read(
        self, spec: EvaluationSpec, context: JobContext, own: ReadSpec
    ) -> Iterator[tuple[str, Any]]:
        """Each file's name and its questions. `own` is how the version's own files are read."""

    def score(
        self, model: Any, name: str, questions: Any, spec: EvaluationSpec, context: JobContext
    ) -> dict[str, Any]:
        """The figures for one file. `model` is of a kind that lists this task."""


def evaluate(
    version: StoredVersion, spec: EvaluationSpec, context: JobContext, own: ReadSpec | None = None
) -> dict[str, Any]:
    """The metrics of a version: under `evaluation`, a score for each file."""
    model, scores = open_kind(version), {}
    own = own or ReadSpec.model_validate(version.manifest.spec.get("read", {}))
    for kind, task in _tasks(spec):
        for name, questions in task.read(spec, context, own):
            source = context.sources[name]
            identity = {"kind": kind, "sha256": source.sha256 or digest(source.path).sha256}
            scores[name] = identity | task.score(model, name, questions, spec, context)
    return {"evaluation": scores}


def check_files(spec: EvaluationSpec, context: JobContext, own: ReadSpec) -> None:
    """Raise whatever reading the files would raise, before any time is spent on training."""
    for _, task in _tasks(spec):
        for _ in task.read(spec, context, own):
            pass


def _tasks(spec: EvaluationSpec) -> list[tuple[str, Task]]:
    from wordkiln.classify.train import evaluation as labelled
    from wordkiln.search.train import evaluation as retrieval
    from wordkiln.training.evaluation import sentence_pairs
    from wordkiln.words.train.evaluation import analogies, pairs

    tasks: dict[str, Task] = {
        "analogies": analogies,
        "pairs": pairs,
        "sentence_pairs": sentence_pairs,
        "labelled": labelled,
        "retrieval": retrieval,
    }
    return [(name, tasks[name]) for name in spec.tasks]
