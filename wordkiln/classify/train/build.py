"""Training a classifier: score and calibrate it on held-out rows, then fit it to all rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.classify.labels import store_labels
from wordkiln.classify.linear import VECTORS
from wordkiln.classify.results import Label
from wordkiln.classify.scorer import Calibration
from wordkiln.classify.spec import ClassifierJob
from wordkiln.classify.train.calibration import MOST_SCORES, calibrate
from wordkiln.classify.train.examples import (
    Rows,
    Targets,
    add_base_rows,
    number_labels,
    read_rows,
    settle_labels,
    store_rows,
)
from wordkiln.classify.train.featurizing import featurize
from wordkiln.classify.train.fitting import fit
from wordkiln.classify.train.report import Scored, report
from wordkiln.classify.train.splitting import held_out
from wordkiln.classify.train.transfer import dense_columns, job_encoder
from wordkiln.core.context import Built, JobContext, Progress
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Counts, Floats
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.copies import store_copy

_HEADLINES = ("accuracy", "f1", "calibration_error")


def build(job: ClassifierJob, context: JobContext) -> Built:
    params, monitor, pipeline = job.params, context.monitor, TextPipeline(job.text)
    rows = read_rows(job, context)
    multi_label = settle_labels(rows, job, context)
    metrics: dict[str, Any] = {}
    if context.base:
        metrics["base_documents"] = add_base_rows(rows, context.base, multi_label)
    targets = number_labels(rows, context)
    if targets.has_several and not multi_label:
        raise _several_labels(rows, targets)
    encoder = job_encoder(context, declined="vectors" in params.model_fields_set)

    data = featurize(rows.documents, pipeline, params, context)
    dense = dense_columns(rows, encoder, monitor)
    data = replace(data, inputs=data.inputs._replace(dense=dense.matrix))
    folds = held_out(data.fingerprints, targets, params)
    fitted = fit(data, targets, folds, multi_label, params, monitor)

    monitor.report(Progress("calibrating", 0))
    held = np.concatenate([np.empty(0, np.int64), *folds])
    scores = fitted.held_scores
    calibration = _calibrate(scores, held, targets, multi_label)
    metrics |= {"documents": len(rows.documents), "labels": len(targets.names)}
    if len(held):
        scored = _scored(scores, held, calibration)
        found = report(scored, rows, targets, multi_label, params.store_text)
        metrics |= {name: found[name] for name in _HEADLINES}
        metrics["validation"] = {"folds": len(folds), **found}
    elif params.validation != 0:
        monitor.warn(
            "No rows could be held out, so there is no report and the probabilities are only a "
            "guess. Give each label at least two different texts, or raise params.validation."
        )

    bounds, labels, values = fitted.weights
    direct, biases = dense.unfold(fitted.dense_weights)
    arrays = {
        **pipeline.arrays(),
        **data.vocabulary.arrays(),
        **data.features.arrays(),
        **store_labels(_labels(targets, metrics)),
        **(store_rows(rows, targets) if params.store_text else {}),
        "multi_label": np.array([multi_label], np.int64),
        "weight_bounds": bounds,
        "weight_labels": labels,
        "weight_values": values,
        "biases": biases + fitted.offsets,
        "calibration": np.array([calibration.slope, calibration.curvature], np.float32),
        "calibration_shifts": calibration.shifts,
    }
    if encoder:
        arrays |= store_copy(encoder, VECTORS, job.storage) | {"dense_weights": direct}
    settled = params.model_copy(update={"multi_label": multi_label})
    spec = job.model_copy(update={"params": settled}).model_dump(mode="json")
    return Built(arrays, len(targets.names), len(data.vocabulary), metrics, {"spec": spec})


def _several_labels(rows: Rows, targets: Targets) -> InvalidInput:
    first = int(np.argmax(np.diff(targets.bounds) > 1))
    return InvalidInput(
        f"{rows.place(first)} has {len(rows.labels[first])} labels, and params.multi_label is "
        "false. Give each row one label, or remove that setting.",
        param="params.multi_label",
    )


def _calibrate(scores: Floats, held: Counts, targets: Targets, multi_label: bool) -> Calibration:
    some = slice(None, None, 1 + scores.size // MOST_SCORES)
    shares = (targets.counts + 1) / (len(targets.bounds) + 1)
    return calibrate(scores[some].copy(), targets.matrix(held[some]), shares, multi_label)


def _scored(scores: Floats, held: Counts, calibration: Calibration) -> Iterator[Scored]:
    step = MOST_SCORES // scores.shape[1]
    for start in range(0, len(held), step):
        rows = held[start : start + step]
        yield (
            rows,
            calibration.probabilities(scores[start : start + step]),
            np.ones(len(rows), bool),
        )


def _labels(targets: Targets, metrics: dict[str, Any]) -> list[Label]:
    lines = {line["label"]: line for line in metrics.get("validation", {}).get("labels", [])}
    return [
        Label(name, count, *map(lines.get(name, {}).get, ("precision", "recall", "f1")))
        for name, count in zip(targets.names, targets.counts.tolist(), strict=True)
    ]
