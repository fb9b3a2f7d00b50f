"""How well a classifier labels the rows of files that it was not trained on."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from wordkiln.classify.model import Classifier
from wordkiln.classify.predicting import score_in_parts
from wordkiln.classify.spec import MAX_LABELS, ClassifierJob
from wordkiln.classify.train.examples import Rows, Targets, read_rows
from wordkiln.classify.train.label_names import check_for_lists
from wordkiln.classify.train.report import Scored, report
from wordkiln.classify.train.suspects import Misled, as_suspects, listed, misled
from wordkiln.core.context import JobContext, Progress
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput

_NAMES_SHOWN = 5
_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".parquet"}
_GIVEN_IN_PYTHON = "_label"


def read(spec: EvaluationSpec, context: JobContext, own: ReadSpec) -> Iterator[tuple[str, Rows]]:
    for name in spec.labelled:
        fields = {"model": "labelled", "files": [name], "read": _reading(name, spec, own)}
        job = ClassifierJob.model_validate({"algorithm": "classifier", **fields})
        rows = read_rows(job, context)
        rows.columns = f"{' + '.join(job.read.text_fields)} → {job.read.label_field}".casefold()
        yield name, rows


def score(
    model: Classifier, name: str, questions: Rows, spec: EvaluationSpec, context: JobContext
) -> dict[str, Any]:
    """Return the report. An unknown label or a text with no answer counts as a mistake."""
    own = [label.label for label in model.labels]
    questions.settle_spellings(own)
    if not model.scorer.multi_label:
        questions.drop_unlabelled(context.monitor)
    if not questions.documents:
        raise InvalidInput(
            f"No row of {name} has a label, and this model gives every text one.",
            param="evaluation.labelled",
        )
    given = set(questions.names)
    if model.scorer.multi_label:
        check_for_lists(given, own, context.monitor)
    if unknown := sorted(given.difference(own)):
        problem = f"{name} has {len(unknown):,} label(s) that the model lacks: {_listed(unknown)}"
        if len(unknown) == len(given) or len(unknown) > MAX_LABELS:
            raise InvalidInput(
                f"{problem}. Its own are {_listed(own)}. Check that the file is for this model, "
                "and that read.label_field names its labels.",
                param="evaluation.labelled",
            )
        context.monitor.warn(f"{problem}. Their rows count as mistakes.")
    targets, texts = Targets.of(questions.labels, own + unknown), questions.texts(slice(None))

    several = model.scorer.multi_label and (targets.has_several or targets.has_negatives)
    quote, suspects = model.version.manifest.spec["params"].get("store_text", True), list[Misled]()

    def scored() -> Iterator[Scored]:
        for part, probabilities, known in score_in_parts(model.scorer, texts):
            context.monitor.report(Progress("evaluating", part.start / len(texts)))
            rows = np.arange(part.start, part.stop)
            suspects.extend(misled(rows[known], probabilities[known], targets, several))
            yield rows, probabilities, known

    found = report(scored(), targets, several, model.scorer.multi_label)
    found["columns"] = questions.columns
    return found | listed(as_suspects(sorted(suspects), questions, targets, quote))


def _reading(name: str, spec: EvaluationSpec, own: ReadSpec) -> dict[str, Any]:
    """Return the version's own read settings, overridden by the file's name and by `spec`."""
    fields = own.model_dump(exclude={"id_field", "keep_fields"})
    if own.label_field == _GIVEN_IN_PYTHON:
        fields |= {"format": None, "label_field": None}
    if _TABLES & {suffix.lower() for suffix in PurePosixPath(name).suffixes} and not own.columns:
        fields["format"] = None
    if spec.encoding != EvaluationSpec.model_fields["encoding"].default:
        fields["encoding"] = spec.encoding
    return fields | (spec.read.model_dump(exclude_defaults=True) if spec.read else {})


def _listed(labels: list[str]) -> str:
    shown = [repr(label[:40]) for label in labels[:_NAMES_SHOWN]]
    return ", ".join(shown + ["..."] * (len(labels) > _NAMES_SHOWN))
