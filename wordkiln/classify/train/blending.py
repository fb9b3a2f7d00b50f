"""Training the second stage of a classifier with an encoder, and choosing the texts that reach it.

The second stage's log-odds are a weighted sum of four scores, whose weights are fitted on the
held-out rows:

- joint: support vector machines on the sparse features and the encoder's vector together;
- linear: the first stage, which counts most where the encoder does not know the subject;
- centroid: the vector's product with the direction of the label's rows, which is steadier than a
  support vector machine when a label has few rows;
- name: the same for the vector of the label's name. Names that say nothing get a weight near 0.

The priors and `_LEAST_GAIN` were chosen on eight sets, with 10 and with 100 rows a label.
"""

from dataclasses import dataclass

import numpy as np

from wordkiln.classify.cascade import JOINT, doubts
from wordkiln.classify.familiarity import FAMILIARITY, discount
from wordkiln.classify.scorer import to_probabilities
from wordkiln.classify.train.calibration import MOST_SCORES, blend
from wordkiln.classify.train.examples import Targets
from wordkiln.classify.train.familiarity import (
    BY_ENCODER,
    fit_familiarity,
    nearest_cosines,
    sharpening,
)
from wordkiln.classify.train.fitting import Fitted
from wordkiln.classify.train.transfer import DenseColumns
from wordkiln.classify.train.validation import FirstStage
from wordkiln.jit.arrays import Array, Counts, Floats
from wordkiln.training.memory import require_memory

# The prior means and precisions of the four scores' weights.
_MEANS, _PRECISIONS = (2.2, 1.2, 2.5, 0.0), (1.0, 1.0, 0.45, 0.25)
# A text reaches the encoder if that is expected to save this many mistakes.
_LEAST_GAIN = 0.04
# The prior for the share of mistakes that the encoder corrects, and its weight in mistakes.
_CORRECTED, _PRIOR_MISTAKES = 0.4, 2.0
_SHORTEST_DIRECTION = 1e-3


@dataclass(frozen=True)
class Cascade:
    arrays: dict[str, Array]
    probabilities: Floats
    """The out-of-fold probabilities of the held-out rows, each from the stage that it reaches."""
    reached: Array
    """Whether each held-out row reaches the encoder."""


def fit_cascade(
    first: FirstStage,
    joint: Fitted,
    dense: DenseColumns,
    names: Floats,
    targets: Targets,
    folds: list[Counts],
    kept: Array | None,
) -> Cascade:
    """Blend the scores, and set the most doubt with which the linear model answers alone.

    `names` has the vector of each label's name. The encoder's vectors are `dense`'s first columns.
    `kept` has them as the version will, if it keeps its rows.
    """
    dim, multi_label = names.shape[1], first.calibration.multi_label
    require_memory(32 * first.scores.size, "Lower params.validation")
    vectors, held = dense.matrix[:, :dim], np.concatenate([np.empty(0, np.int64), *folds])
    names = _directions(names - names.mean(axis=0))
    by_centroid = [np.empty((0, len(names)), np.float32)]
    for fold in folds:
        mean, centroids = _centroids(vectors, targets, fold)
        by_centroid.append((vectors[fold] - mean) @ centroids.T)
    scores = [joint.held_scores, first.scores, np.vstack(by_centroid), vectors[held] @ names.T]

    some = slice(None, None, 1 + first.scores.size // MOST_SCORES)
    sample, truth = [each[some].copy() for each in scores], targets.matrix(held[some])
    weights, shifts = blend(sample, truth, targets.shares, multi_label, _MEANS, _PRECISIONS)
    odds = shifts + sum(weight * each for weight, each in zip(weights, scores, strict=True))
    measures, familiarity = [odds.max(axis=1)], None
    if not multi_label:
        measures += [] if kept is None else [nearest_cosines(kept, folds)]
        familiarity = fit_familiarity(measures, BY_ENCODER)
    factor = sharpening(odds, measures, familiarity)
    weights, shifts = [factor * weight for weight in weights], factor * shifts
    odds *= factor
    before = first.probabilities()
    after = discount(to_probabilities(odds, multi_label), measures, familiarity)
    max_doubt = np.float32(_max_doubt(before, after, multi_label))
    reached = doubts(before, multi_label) > max_doubt

    of_joint, of_linear, of_centroid, of_name = weights
    centroids = _centroids(vectors, targets, held[:0])[1]
    on_columns = of_joint * joint.dense_weights
    on_columns[:dim] += (of_centroid * centroids + of_name * names).T
    direct, biases = dense.unfold(on_columns)
    bounds, labels, values = joint.weights
    arrays: dict[str, Array] = {
        "cascade": np.array([of_linear, max_doubt], np.float32),
        "cascade_weights": direct[:dim],
        f"{JOINT}weight_bounds": bounds,
        f"{JOINT}weight_labels": labels,
        f"{JOINT}weight_values": of_joint * values,
        f"{JOINT}biases": biases + of_joint * joint.offsets + shifts,
    }
    if familiarity is not None:  # Its first measure is of the log-odds, which are now sharper.
        arrays[JOINT + FAMILIARITY] = np.append(familiarity[:1] / factor, familiarity[1:])
    if len(direct) > dim:
        arrays[f"{JOINT}dense_weights"] = direct[dim:]
    return Cascade(arrays, np.where(reached[:, None], after, before), reached)


def _centroids(vectors: Floats, targets: Targets, held: Counts) -> tuple[Floats, Floats]:
    """Return the mean of the rows that are not held out, and each label's direction from it."""
    learned = np.ones(len(vectors), np.bool_)
    learned[held] = False
    mean = vectors.mean(axis=0, dtype=np.float64, where=learned[:, None]).astype(np.float32)
    members = targets.rows[np.argsort(targets.ids, kind="stable")]
    centroids = np.zeros((len(targets.names), vectors.shape[1]), np.float32)
    for label, rows in enumerate(np.split(members, np.cumsum(targets.counts)[:-1])):
        if len(own := rows[learned[rows]]):
            centroids[label] = vectors[own].mean(axis=0, dtype=np.float64) - mean
    return mean, _directions(centroids)


def _directions(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions: Floats = vectors / np.maximum(lengths, _SHORTEST_DIRECTION)
    return directions


def _max_doubt(before: Floats, after: Floats, multi_label: bool) -> float:
    """Return the doubt above which the second stage is expected to save `_LEAST_GAIN` mistakes.

    The saving is taken to be a fixed share of a text's doubt. That share is estimated from the
    second stage's probabilities, which vary far less between samples than counted mistakes do.
    """
    if multi_label:
        gains = np.abs(2 * after - 1)[(before >= 0.5) != (after >= 0.5)]
    else:
        gains = after.max(axis=1) - after[np.arange(len(after)), before.argmax(axis=1)]
    corrected = gains.sum(dtype=np.float64) + _CORRECTED * _PRIOR_MISTAKES
    mistakes = doubts(before, multi_label).sum(dtype=np.float64) + _PRIOR_MISTAKES
    return float(_LEAST_GAIN * mistakes / corrected)
