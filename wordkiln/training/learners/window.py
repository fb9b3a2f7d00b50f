"""Skip-gram and CBOW under negative sampling or hierarchical softmax."""

import math
from typing import Any

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.specs.dense import WindowParams
from wordkiln.training.kernels.bags import Inputs
from wordkiln.training.kernels.huffman import Tree
from wordkiln.training.kernels.noise import alias_table, noise_shares
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.targets import Outputs
from wordkiln.training.kernels.widths import spanned
from wordkiln.training.kernels.window import (
    CBOW_MEAN,
    CBOW_SUM,
    SKIPGRAM,
    new_window,
    window_kernel,
)
from wordkiln.training.learners.epochs import Learner, Task
from wordkiln.training.learners.text_pieces import TextPieces

_MAX_HOT_ROWS = 512
# Averaging copies slows a row's learning, so only rows with steps to spare are copied.
_HOT_STEPS_PER_THREAD = 20_000
_NO_NOISE = np.zeros((0, 2), np.uint32)


class WindowLearner(Learner):
    """`warm_up` is the share of the run for which inherited input rows stay still."""

    def __init__(
        self,
        ids: Ids,
        counts: Counts,
        inputs: Inputs,
        tree: Tree,
        params: WindowParams,
        threads: int,
        warm_up: float = 0.0,
    ) -> None:
        self._inputs, self._warm_up, self.length = inputs, warm_up, len(ids)
        # What a cluster's actor needs, to make the same learner without the text.
        self.recipe: dict[str, Any] = {"counts": counts, "inputs": inputs, "tree": tree}
        self.recipe |= {"params": params, "warm_up": warm_up}
        negative = params.negative if params.loss == "negative" else 0
        targets = negative + 1 if negative else int(np.diff(tree.starts).max())
        self.text = TextPieces(ids, counts, params, targets)
        predictions = self.text.kept_counts * params.epochs
        if negative:
            noise = noise_shares(counts, params.noise_exponent)
            table, steps = alias_table(noise), predictions + noise * negative * predictions.sum()
        else:
            table, steps = _NO_NOISE, _visits(tree, predictions)
        size = len(steps)
        hot = _hot_rows(steps, threads)
        rows = new_rows(size + hot * (threads - 1), params.dim)
        self._hot_rows, self._copies = (
            rows[:hot],
            rows[size:].reshape(threads - 1, hot, rows.shape[1]),
        )
        self._outputs = [
            Outputs(
                negative,
                rows,
                hot,
                copy=size + (thread - 1) * hot if thread else 0,
                tree=tree,
                noise_table=table,
                noise=np.zeros(negative, np.int64),
                tickets=np.zeros(negative, np.uint64),
            )
            for thread in range(threads)
        ]
        self._windows = [
            new_window(params.reach, params.dim, targets + 1, self.text.max_ids)
            for _ in range(threads)
        ]
        self._train = window_kernel(spanned(params.dim))
        self._architecture = architecture_of(params)
        self.pieces, self.words = self.text.count, int(counts.sum())
        self.state = {"inputs": inputs.rows, "outputs": rows[:size]}
        # An untrained model loses ln 2 on each target.
        self.worst_loss = 5 * targets * math.log(2)

    def start_round(self) -> None:
        self._copies[:] = self._hot_rows

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        return self.learn_from(self.text.ids(task), task, thread)

    def learn_from(
        self, piece: tuple[Ids, tuple[int, int]], task: Task, thread: int
    ) -> tuple[float, int]:
        inputs = self._inputs._replace(pace=0.0) if task.done < self._warm_up else self._inputs
        return self._train(
            *piece,
            self._architecture,
            self.text.sampling,
            inputs,
            self._outputs[thread],
            self._windows[thread],
            self.text.rate(task.done),
            np.array([task.seed], np.uint64),
        )

    def end_round(self) -> None:
        # A hot row settles within one round, so summing the threads' changes would overshoot.
        self._hot_rows += self._copies.sum(axis=0)
        self._hot_rows /= len(self._outputs)


def architecture_of(params: WindowParams) -> int:
    if params.architecture == "skipgram":
        return SKIPGRAM
    return CBOW_MEAN if params.context == "mean" else CBOW_SUM


def _visits(tree: Tree, counts: Array) -> Array:
    """How often each inner node is passed, if the words are predicted so many times."""
    return np.bincount(tree.turns // 2, np.repeat(counts, np.diff(tree.starts)))


def _hot_rows(steps: Array, threads: int) -> int:
    is_hot = steps[:_MAX_HOT_ROWS] >= _HOT_STEPS_PER_THREAD * threads
    return int(np.cumprod(is_hot).sum()) if threads > 1 else 0
