"""Training a classifier: score and calibrate it on held-out rows, then fit it to all rows."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.classify.cascade import ROW_VECTORS
from wordkiln.classify.familiarity import FAMILIARITY
from wordkiln.classify.labels import open_labels, store_labels
from wordkiln.classify.linear import VECTORS
from wordkiln.classify.results import Label, MapPoint
from wordkiln.classify.rows import Description, quoted, read_json, store_json
from wordkiln.classify.spec import ClassifierJob, LabellingJob
from wordkiln.classify.train.blending import fit_cascade
from wordkiln.classify.train.describing import describe
from wordkiln.classify.train.encoding import RowEncoder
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
from wordkiln.classify.train.outranking import outrank
from wordkiln.classify.train.splitting import held_out
from wordkiln.classify.train.suspects import listed
from wordkiln.classify.train.terms import Terms
from wordkiln.classify.train.transfer import DenseColumns, dense_columns, words_encoder
from wordkiln.classify.train.validation import Validator
from wordkiln.core.context import Built, JobContext, Progress
from wordkiln.encoders.copies import describe_encoder, store_encoder
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.copies import store_copy
from wordkiln.vectors.encoder import Encoder

_HEADLINES = ("accuracy", "f1", "calibration_error")
# Keywords come from about this many characters, shared among the labels.
_DESCRIBED_CHARS, _FEWEST_DESCRIBED = 300_000, 20


def build(job: ClassifierJob, context: JobContext) -> Built:
    rows = read_rows(job, context) if job.files else Rows()
    multi_label = settle_labels(rows, job, context)
    metrics = with_base(rows, job, context, multi_label)
    return learn(rows, job, context, RowEncoder(job, context, rows), multi_label, metrics)


def with_base(
    rows: Rows, job: LabellingJob, context: JobContext, multi_label: bool
) -> dict[str, Any]:
    """Add the rows of any base, and return the metric that counts them."""
    if not context.base:
        return {}
    return {"base_documents": add_base_rows(rows, context.base, multi_label, job.params.rename)}


def learn(
    rows: Rows,
    job: LabellingJob,
    context: JobContext,
    encoder: RowEncoder,
    multi_label: bool,
    metrics: dict[str, Any],
    table: Encoder | None = None,
    points: list[MapPoint] | None = None,
) -> Built:
    """Train on rows whose labels are settled. `table` and `points` are those of new topics."""
    params, monitor, pipeline = job.params, context.monitor, TextPipeline(job.text)
    words = table or words_encoder(context, declined="vectors" in params.model_fields_set)
    data = featurize(rows.documents, pipeline, params, context)
    outrank(rows, data)
    targets = number_labels(rows, monitor)
    if targets.has_several and not multi_label:
        raise _several_labels(rows, targets)
    dense, folds = dense_columns(rows, words, monitor), held_out(data.fingerprints, targets, params)
    validator = Validator(rows, targets, folds, multi_label, params.store_text)

    def fit_with(columns: DenseColumns, stage: str) -> Fitted:
        with_columns = replace(data, inputs=data.inputs._replace(dense=columns.matrix))
        return fit(with_columns, targets, folds, multi_label, params, monitor, stage)

    best = fitted = fit_with(dense, "training")
    monitor.report(Progress("calibrating", 0))
    first = validator.calibrate(fitted.held_scores, data.inputs)
    validation = validator.report(first.probabilities)
    metrics |= {"documents": len(rows.documents), "labels": len(targets.names)}

    arrays: dict[str, Array] = {}
    if encoder.encoder and (vectors := encoder.vectors(rows.documents)) is not None:
        best = fit_with(columns := dense.after(vectors), "training with vectors")
        monitor.report(Progress("blending", 0))
        names, kept = encoder.names(targets.names), vectors if params.store_text else None
        cascade = fit_cascade(first, best, columns, names, targets, folds, kept)
        arrays = store_encoder(encoder.encoder) | cascade.arrays
        arrays |= {ROW_VECTORS: vectors} if params.store_text else {}
        metrics["encoder"] = describe_encoder(encoder.encoder)
        if validation:
            alone = validation["accuracy"]
            validation = validator.report(cascade.probabilities.__getitem__)
            validation |= {
                "encoder_share": float(cascade.reached.mean()),
                "accuracy_without_encoder": alone,
            }

    suspects = validator.suspects(best, validation) if validation else []
    if validation:
        validation |= listed(suspects)
        metrics |= {name: validation[name] for name in _HEADLINES} | {"validation": validation}
    elif params.validation != 0:
        monitor.warn(
            "No rows could be held out, so there is no report and the probabilities are only a "
            "guess. Give each label at least two different texts, or raise params.validation."
        )

    (bounds, labels, values), calibration = fitted.weights, first.calibration
    direct, biases = dense.unfold(fitted.dense_weights)
    arrays |= {
        **pipeline.arrays(),
        **data.vocabulary.arrays(),
        **data.features.arrays(),
        **store_labels(_labels(targets, validation, _describe(rows, targets, job, context))),
        **(store_rows(rows, targets) if params.store_text else {}),
        **store_json(suspects=suspects),
        **_topic_arrays(rows, job, context, points),
        "multi_label": np.array([multi_label], np.int64),
        "weight_bounds": bounds,
        "weight_labels": labels,
        "weight_values": values,
        "biases": biases + fitted.offsets,
        "calibration": np.array([calibration.slope, calibration.curvature], np.float32),
        "calibration_shifts": calibration.shifts,
    }
    if first.familiarity is not None:
        arrays[FAMILIARITY] = first.familiarity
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


def _describe(
    rows: Rows, targets: Targets, job: LabellingJob, context: JobContext
) -> list[Description]:
    """Describe the labels by a sample of each one's rows."""
    length = sum(map(len, rows.documents[:1000])) / min(len(rows.documents), 1000)
    most = max(_DESCRIBED_CHARS / length / len(targets.names), _FEWEST_DESCRIBED)
    draws = np.random.default_rng(0).random(len(targets.ids))
    is_drawn = draws * targets.counts[targets.ids] < most
    some, places = np.unique(targets.rows[is_drawn], return_inverse=True)
    documents = [rows.documents[row] for row in some.tolist()]
    terms = Terms.of(documents, job.text, context, job.params.threads)
    found = describe(terms, documents, places, targets.ids[is_drawn], len(targets.names))
    return [(keywords, examples * job.params.store_text) for keywords, examples in found]


def _labels(
    targets: Targets, validation: dict[str, Any], descriptions: list[Description]
) -> list[Label]:
    lines = {line["label"]: line for line in validation.get("labels", [])}
    scores = (map(lines.get(name, {}).get, ("precision", "recall", "f1")) for name in targets.names)
    rows = zip(targets.names, targets.counts.tolist(), scores, descriptions, strict=True)
    return [Label._make([name, count, *own, *described]) for name, count, own, described in rows]


def _topic_arrays(
    rows: Rows, job: LabellingJob, context: JobContext, points: list[MapPoint] | None
) -> dict[str, Array]:
    """Return the map with the rows' labels as they are now, and what the base kept for `topics`."""
    base, rename = context.base.arrays if context.base else {}, job.params.rename
    shown = read_json(base, "map") if points is None else points
    now = dict(zip(map(quoted, rows.documents), rows.labels, strict=True)) if shown else {}
    labels = (next(iter(now.get(point.text or "", ())), None) for point in shown)
    shown = [
        MapPoint(x, y, label, text if job.params.store_text else None)
        for (x, y, _, text), label in zip(shown, labels, strict=True)
    ]
    renamed = Counter(rename.get(old, old) for old, *_ in (open_labels(base) if base else []))
    merged = {name for name, count in renamed.items() if count > 1}
    merged |= {rename.get(old, old) for old in read_json(base, "merged_labels")}
    keeps_unfit = "unfit_text" in base and job.params.store_text
    unfit = {"unfit_text": base["unfit_text"]} if keeps_unfit else {}
    return store_json(map=shown, merged_labels=sorted(merged)) | unfit
