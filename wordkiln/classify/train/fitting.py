"""Training every label on all of the rows, and again without each fold, on several threads.

Each task is one block of 16 labels on one set of rows, and shares no mutable state. So the result
is the same for any number of threads, and memory grows with the threads and not the labels.
"""

from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from wordkiln.classify.kernels.label_scores import Weights
from wordkiln.classify.spec import ClassifierParams
from wordkiln.classify.train.examples import Targets
from wordkiln.classify.train.featurizing import Featurized
from wordkiln.classify.train.kernels.label_weights import (
    add_char_ngram_weights,
    join_blocks,
    large_weights,
)
from wordkiln.classify.train.kernels.svm import score_rows
from wordkiln.classify.train.naive_bayes import FEWEST_ROWS, NaiveBayes
from wordkiln.classify.train.svm import Machines
from wordkiln.core.context import Monitor, Progress
from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.runtime.resources import available_cores, available_memory
from wordkiln.training.kernels.widths import LINE
from wordkiln.training.memory import require_memory

MOST_WEIGHTS = 1 << 26
ALONE_STEP, _MOST_ALONE = 1 / 48, 1 << 30
# Without a row, others would make up for some of its part in its scores. It would lose this share.
_LOST_SHARE = 0.6
# A weight this small moves a score by a few thousandths of the margin.
_SMALLEST_WEIGHT = 0.015
_BYTES_PER_WEIGHT = 32
_REPORT_SECONDS = 0.2

_Learners = tuple[Machines, NaiveBayes | None]


class _Block(NamedTuple):
    places: Ids
    values: Floats
    dense: Floats
    offsets: Floats


@dataclass(frozen=True)
class Fitted:
    weights: Weights
    dense_weights: Floats
    offsets: Floats
    held_scores: Floats
    """The out-of-fold scores of each fold's rows in turn."""
    alone_scores: Array | None
    """Every row's scores less its own part in them, in units of `ALONE_STEP`, unless too many."""


def fit(
    data: Featurized,
    targets: Targets,
    folds: list[Counts],
    multi_label: bool,
    params: ClassifierParams,
    monitor: Monitor,
    stage: str = "training",
) -> Fitted:
    labels, inputs, stop = len(targets.names), data.inputs, Event()
    blocks, known = -(-labels // LINE), len(data.features.idf)
    first_gram = len(data.variances) - len(data.features.char_idf)
    fold_bounds = np.cumsum([0, *map(len, folds)])
    threads = _threads(data, blocks, int(fold_bounds[-1]), params)
    held_scores = np.empty((fold_bounds[-1], blocks * LINE), np.float32)
    shape = len(inputs.dense), blocks * LINE
    alone = np.empty(shape, np.int8) if folds and shape[0] * shape[1] <= _MOST_ALONE else None
    use_bayes = not multi_label and targets.counts.min() >= FEWEST_ROWS

    def prepare(held: Counts) -> _Learners:
        is_held, rows = np.zeros(len(inputs.dense), np.bool_), targets.rows
        is_held[held] = True
        pairs = rows[~is_held[rows]], targets.ids[~is_held[rows]]
        learned = np.flatnonzero(~is_held)
        machines = Machines.prepare(inputs, data.variances, learned, *pairs, labels)
        return machines, NaiveBayes(machines, known) if use_bayes else None

    def learn(prepared: Future[_Learners], block: int) -> tuple[Floats, Floats]:
        machines, bayes = prepared.result()
        weights, own = machines.learn(block, params.cost, params.epochs, params.seed, stop)
        if alone is not None and prepared is whole:
            scores = score_rows(inputs, weights, machines.rows) + machines.offsets(block)
            scores -= _LOST_SHARE * own
            steps = np.rint(scores / ALONE_STEP).clip(-127, 127)
            alone[:, block * LINE : (block + 1) * LINE] = steps
        if bayes:
            bayes.add_to(weights, block)
        return weights, machines.offsets(block)

    def learn_and_keep(prepared: Future[_Learners], block: int) -> _Block:
        weights, offsets = learn(prepared, block)
        add_char_ngram_weights(inputs, weights)
        sparse, dense = np.split(weights, [len(data.variances)])
        if known < first_gram:
            sparse = np.delete(sparse, slice(known, first_gram), axis=0)
        kept = large_weights(sparse, _SMALLEST_WEIGHT, MOST_WEIGHTS // blocks)
        return _Block(*kept, dense.copy(), offsets)

    def learn_and_score(prepared: Future[_Learners], block: int, fold: int) -> None:
        weights, offsets = learn(prepared, block)
        scores = score_rows(inputs, weights, folds[fold])
        rows = slice(fold_bounds[fold], fold_bounds[fold + 1])
        held_scores[rows, block * LINE : (block + 1) * LINE] = scores + offsets

    with ThreadPoolExecutor(threads) as pool:
        try:
            whole, *parts = (pool.submit(prepare, held) for held in [np.empty(0, int), *folds])
            kept = [pool.submit(learn_and_keep, whole, block) for block in range(blocks)]
            tested = [
                pool.submit(learn_and_score, part, block, fold)
                for fold, part in enumerate(parts)
                for block in range(blocks)
            ]
            _wait_for([*kept, *tested], monitor, stage)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    places, values, dense, offsets = zip(*(future.result() for future in kept), strict=True)
    bounds, rows = np.cumsum([0, *map(len, places)]), known + len(data.features.char_idf)
    weights = join_blocks(bounds, np.concatenate(places), np.concatenate(values), rows, labels)
    dense_weights, held_scores = np.hstack(dense)[:, :labels], held_scores[:, :labels]
    alone_scores = None if alone is None else alone[:, :labels]
    return Fitted(
        weights, dense_weights, np.concatenate(offsets)[:labels], held_scores, alone_scores
    )


def _threads(data: Featurized, blocks: int, held: int, params: ClassifierParams) -> int:
    """Return the requested number of threads, or as many as fit in memory."""
    features, rows = len(data.variances), len(data.inputs.dense)
    shared = _BYTES_PER_WEIGHT * min(MOST_WEIGHTS, features * blocks * LINE)
    shared += 4 * held * blocks * LINE
    each = 4 * LINE * (2 * features + 2 * rows)
    require_memory(shared + each, "Lower params.max_features or params.validation")
    return max(1, min(params.threads or available_cores(), (available_memory() - shared) // each))


def _wait_for(tasks: list[Future[Any]], monitor: Monitor, stage: str) -> None:
    pending = set(tasks)
    while pending:
        monitor.report(Progress(stage, 1 - len(pending) / len(tasks)))
        done, pending = wait(pending, _REPORT_SECONDS, FIRST_EXCEPTION)
        for task in done:
            task.result()
