"""Skip-gram and CBOW under negative sampling or hierarchical softmax."""

import math
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.training.epochs import Learner, Task
from wordkiln.training.kernels.rows import new_rows
from wordkiln.vectors.spec import WindowParams
from wordkiln.words.train.kernels import cbow, skipgram
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.huffman import Tree
from wordkiln.words.train.kernels.noise import alias_table, noise_shares
from wordkiln.words.train.kernels.targets import Outputs, new_noise
from wordkiln.words.train.kernels.window import CBOW_MEAN, CBOW_SUM, SKIPGRAM
from wordkiln.words.train.text_chunks import TextChunks

_MAX_HOT_ROWS = 4096
# Averaging copies slows a row's learning, so only rows with this many steps on each thread are
# copied. The tree's nodes only tell two branches apart, and need fewer than words do.
_HOT_WORD_STEPS, _HOT_NODE_STEPS = 20_000, 5_000
_GROUP_RATE = 0.6
_NO_NOISE = np.zeros((0, 2), np.uint32)


class WindowLearner(Learner):
    """A word2vec learner. Inherited input rows are frozen for the first `warm_up` of the run."""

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
        self.text = TextChunks(ids, counts, params, targets)
        predictions = self.text.kept_counts * params.epochs
        if negative:
            noise = noise_shares(counts, params.noise_exponent)
            table, steps = alias_table(noise), predictions + noise * negative * predictions.sum()
        else:
            table, steps = _NO_NOISE, _visits(tree, predictions)
        size = len(steps)
        hot = _hot_rows(steps, threads, _HOT_WORD_STEPS if negative else _HOT_NODE_STEPS)
        rows = new_rows(size + hot * threads, params.dim)
        self._outputs = [
            Outputs(rows, hot, size + thread * hot, tree, new_noise(table, negative))
            for thread in range(threads)
        ]
        # Under fastText, a word's own row is only one of its bag.
        hot_inputs = 0 if len(inputs.members) else _hot_rows(predictions, threads)
        input_copies = np.split(new_rows(hot_inputs * threads, params.dim), threads)
        self._copies = [
            (rows[:hot], np.split(rows[size:], threads)),
            (inputs.rows[:hot_inputs], input_copies),
        ]
        sizes = params.reach, params.dim, negative, 0 if negative else targets, self.text.max_ids
        self._spaces: list[Any]
        if params.architecture == "skipgram":
            self._train = skipgram.skipgram_kernel(params.dim, not negative)
            self._spaces = [skipgram.new_space(*sizes, copy) for copy in input_copies]
        else:
            self._train = cbow.cbow_kernel(params.dim, not negative)
            group, mean = _group(self.text.kept_counts, params), params.context == "mean"
            self._spaces = [cbow.new_space(*sizes, copy, group, mean) for copy in input_copies]
        self.chunks, self.words = self.text.count, int(counts.sum())
        self.state = {"inputs": inputs.rows, "outputs": rows[:size]}
        # An untrained model loses ln 2 on each target.
        self.worst_loss = 5 * targets * math.log(2)

    def start_round(self) -> None:
        for rows, copies in self._copies:
            for copy in copies:
                copy[:] = rows

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        return self.learn_from(self.text.ids(task), task, thread)

    def learn_from(
        self, chunk: tuple[Ids, tuple[int, int]], task: Task, thread: int
    ) -> tuple[float, int]:
        inputs = (
            self._inputs._replace(rate_scale=0.0) if task.done < self._warm_up else self._inputs
        )
        return self._train(
            *chunk,
            self.text.sampling,
            inputs,
            self._outputs[thread],
            self._spaces[thread],
            self.text.rate(task.done),
            np.array([task.seed], np.uint64),
        )

    def end_round(self) -> None:
        # A hot row converges within one round, so summing the threads' changes would overshoot.
        for rows, copies in self._copies:
            rows += sum(copy - rows for copy in copies) / len(copies)


def architecture_of(params: WindowParams) -> int:
    if params.architecture == "skipgram":
        return SKIPGRAM
    return CBOW_MEAN if params.context == "mean" else CBOW_SUM


def _group(counts: Array, params: WindowParams) -> int:
    """Return how many words CBOW predicts at once.

    A row that several of them update takes all of those steps from one stale value, and may
    overshoot. So the group's learning rates have a bounded sum, for the noise words' sake, and its
    block of text is no longer than the usual distance between a word's repeats.
    """
    distance = counts.sum() ** 2 / np.square(counts).sum()
    size = min(distance / (params.reach + 1), _GROUP_RATE / params.learning_rate)
    return int(np.clip(round(size), 1, cbow.MAX_GROUP))


def _visits(tree: Tree, counts: Array) -> Array:
    """Return how often each inner node is visited, if each word is predicted `counts` times."""
    return np.bincount(tree.turns // 2, np.repeat(counts, np.diff(tree.starts)))


def _hot_rows(steps: Array, threads: int, enough: int = _HOT_WORD_STEPS) -> int:
    is_hot = steps[:_MAX_HOT_ROWS] >= enough * threads
    return int(np.cumprod(is_hot).sum()) if threads > 1 else 0
