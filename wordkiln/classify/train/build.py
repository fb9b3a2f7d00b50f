"""Training a classifier: score and calibrate it on held-out rows, then fit it to all rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.classify.cascade import ROW_VECTORS
from wordkiln.classify.labels import store_labels
from wordkiln.classify.linear import VECTORS
from wordkiln.classify.results import Label
from wordkiln.classify.scorer import Calibration
from wordkiln.classify.spec import ClassifierJob
from wordkiln.classify.train.blending import FirstStage, fit_cascade
from wordkiln.classify.train.calibration import MOST_SCORES, calibrate
from wordkiln.classify.train.encoding import encode_rows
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
from wordkiln.classify.train.fitting import Fitted, fit
from wordkiln.classify.train.report import Scored, report
from wordkiln.classify.train.splitting import held_out
from wordkiln.classify.train.transfer import DenseColumns, dense_columns, words_encoder
from wordkiln.core.context import Built, JobContext, Progress
from wordkiln.encoders.copies import describe_encoder, store_encoder
from wordkiln.encoders.train.loading import job_encoder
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
    words = words_encoder(context, declined="vectors" in params.model_fields_set)
    encoder = job_encoder(job, context, rows.documents)

    data = featurize(rows.documents, pipeline, params, context)
    dense = dense_columns(rows, words, monitor)
    folds = held_out(data.fingerprints, targets, params)
    held = np.concatenate([np.empty(0, np.int64), *folds])

    def learn(columns: DenseColumns, stage: str) -> Fitted:
        with_columns = replace(data, inputs=data.inputs._replace(dense=columns.matrix))
        return fit(with_columns, targets, folds, multi_label, params, monitor, stage)

    def validate(values: Floats, convert: Callable[[Floats], Floats]) -> dict[str, Any]:
        scored = _scored(values, held, convert)
        found = report(scored, rows, targets, multi_label, params.store_text)
        return {"folds": len(folds), **found}

    fitted = learn(dense, "training")
    monitor.report(Progress("calibrating", 0))
    scores = fitted.held_scores
    calibration = _calibrate(scores, held, targets, multi_label)
    validation = validate(scores, calibration.probabilities) if len(held) else None
    metrics |= {"documents": len(rows.documents), "labels": len(targets.names)}

    second_stage = {}
    if encoder:
        vectors, names = encode_rows(encoder, rows, targets.names, context, params.threads)
        columns = dense.after(vectors)
        first, joint = FirstStage(scores, calibration), learn(columns, "training with vectors")
        monitor.report(Progress("blending", 0))
        cascade = fit_cascade(first, joint, columns, names, targets, folds)
        second_stage = store_encoder(encoder) | cascade.arrays
        second_stage |= {ROW_VECTORS: vectors} if params.store_text else {}
        metrics["encoder"] = describe_encoder(encoder)
        if validation:
            validation = validate(cascade.probabilities, np.asarray) | {
                "encoder_share": float(cascade.reached.mean()),
                "accuracy_without_encoder": validation["accuracy"],
            }

    if validation:
        metrics |= {name: validation[name] for name in _HEADLINES} | {"validation": validation}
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
        **second_stage,
        "multi_label": np.array([multi_label], np.int64),
        "weight_bounds": bounds,
        "weight_labels": labels,
        "weight_values": values,
        "biases": biases + fitted.offsets,
        "calibration": np.array([calibration.slope, calibration.curvature], np.float32),
        "calibration_shifts": calibration.shifts,
    }
    if words:
        arrays |= store_copy(words, VECTORS, job.storage) | {"dense_weights": direct}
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
    return calibrate(scores[some].copy(), targets.matrix(held[some]), targets.shares, multi_label)


def _scored(values: Floats, held: Counts, convert: Callable[[Floats], Floats]) -> Iterator[Scored]:
    """Yield the held-out rows in batches, with their values converted to probabilities."""
    step = MOST_SCORES // values.shape[1]
    for start in range(0, len(held), step):
        rows = held[start : start + step]
        yield rows, convert(values[start : start + step]), np.ones(len(rows), bool)


def _labels(targets: Targets, metrics: dict[str, Any]) -> list[Label]:
    lines = {line["label"]: line for line in metrics.get("validation", {}).get("labels", [])}
    return [
        Label(name, count, *map(lines.get(name, {}).get, ("precision", "recall", "f1")))
        for name, count in zip(targets.names, targets.counts.tolist(), strict=True)
    ]
